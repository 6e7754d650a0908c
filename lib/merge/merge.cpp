#include "lib/merge/merge.h"

#include <utility>

#include "core/format/hilbert_sorter.h"
#include "core/format/members.h"
#include "core/source/block_source.h"
#include "driver/vsi_storage.h"
#include "lib/crs/crs.h"
#include "lib/gdal/guard.h"
#include "lib/gdal/thread_relay.h"
#include "lib/merge/layer_union.h"
#include "lib/vector/input_list.h"

namespace spt {
namespace {

// Encoded blocks of later inputs that may wait for their turn.
constexpr std::size_t kQueuedBytes = std::size_t{256} << 20;

void read_inputs(const std::vector<DatasetRef>& inputs, const MergeOptions& options,
                 LayerUnion& target, MergeResult& result, const Progress& progress,
                 const Notify& notify) {
  const unsigned threads = options.resources.thread_count();
  ThreadRelay relay;
  const auto produce = [&](std::size_t input, const InOrder<InputEvent>::Emit& emit) {
    const ThreadRelay::Scope relayed(relay);
    // The failure waits its turn, so that the same input is blamed whatever the timing.
    try {
      naming_failures(inputs[input].name, [&] {
        read_input(inputs[input], options, divide_up<std::size_t>(threads, inputs.size()), emit);
      });
    } catch (const UsageError& error) {
      emit(InputFailure{error.what(), true}, 0);
    } catch (const Error& error) {
      emit(InputFailure{error.what(), false}, 0);
    }
  };
  std::size_t current = SIZE_MAX;
  std::vector<std::string> unmet = options.source.layers;
  bool has_given_notice = false;  // One stands for all the tables of points.
  const auto consume = [&](std::size_t input, InputEvent event) {
    if (std::exchange(current, input) != input && options.source.skip_failures) target.mark();
    if (const auto* start = std::get_if<LayerStart>(&event)) {
      std::erase_if(unmet,
                    [&](const std::string& given) { return names_layer(given, start->own_name); });
      if (!start->notice.empty() && !std::exchange(has_given_notice, true)) notify(start->notice);
      return target.start_layer(*start);
    }
    if (auto* block = std::get_if<format::EncodedBlock>(&event))
      return target.add_block(std::move(*block));
    const InputFailure& failure = std::get<InputFailure>(event);
    if (!options.source.skip_failures) {
      const std::string message = cat(failure.message, "\n", options.output,
                                      " is unchanged. -skipfailures merges the other inputs");
      if (failure.is_misuse) throw UsageError(message);
      throw IoError(message);
    }
    target.undo();
    warn("Skipped ", failure.message);
    result.skipped.push_back(inputs[input].name);
  };
  InOrder<InputEvent>::run(inputs.size(), threads, kQueuedBytes, produce, consume,
                           [&](std::size_t input) {
                             relay.deliver();
                             progress(fraction(input, inputs.size()));
                           });
  if (!unmet.empty())
    throw UsageError("-l names ", unmet.front(),
                     ", but no input has that layer. ogrinfo lists an input's layers");
  result.inputs = inputs.size() - result.skipped.size();
  result.features = target.features_added();
}

void sort_layer(const source::BlockSource& unsorted, const MergeOptions& options,
                LayerUnion& target, const Progress& progress) {
  const format::Layer& stored = unsorted.layer();
  const auto total = static_cast<double>(2 * stored.counts().features);
  double done = 0;
  const auto step = [&](const format::Features& block) {
    progress((done += static_cast<double>(block.size())) / total);
  };
  format::HilbertSorter sorter(driver::scratch_storage_near(options.output),
                               options.layer.sort_memory);
  unsorted.for_each_block(1, [&](format::LazyBlock& block, unsigned) {
    format::Features features = unsorted.chunks().read_features(block.entry());
    step(features);
    sorter.add(std::move(features));
  });
  sorter.drain(stored.schema.fields, options.layer.limits, [&](format::Features block) {
    step(block);
    block.ids.clear();
    target.add_block(format::encode_block(block, options.layer.encoding));
  });
}

// Sorting comes after a plain merge into a temporary set, from which a failed input can still be
// taken back.
void read_and_sort(const std::vector<DatasetRef>& inputs, const MergeOptions& options,
                   LayerUnion& target, MergeResult& result, const Progress& progress,
                   const Notify& notify) {
  format::Writer scratch(driver::scratch_storage_near(options.output), "unsorted.spt",
                         format::WriteMode::replace);
  LayerUnion unsorted(scratch, options.output);
  read_inputs(inputs, options, unsorted, result, part_of(progress, 0, 0.3), notify);
  scratch.commit();
  const std::shared_ptr<format::Reader> reader = scratch.reader(format::Verify::blocks);
  for (std::size_t layer = 0; layer < scratch.layer_count(); ++layer) {
    target.start_layer({scratch.schema(layer), unsorted.origin_of(layer)});
    sort_layer({reader, layer}, options, target,
               step_of(part_of(progress, 0.3, 1), layer, scratch.layer_count()));
  }
}

void check_selection(const MergeOptions& options, format::Writer& writer) {
  for (const std::string& name : options.fields.value_or(std::vector<std::string>())) {
    bool found = false;
    for (std::size_t layer = 0; layer < writer.layer_count(); ++layer)
      found = found || writer.schema(layer).find_field(name);
    if (!found) throw UsageError("-select names ", name, ", but no input has that field");
  }
}

}  // namespace

MergeResult merge_vectors(const MergeOptions& options, const Progress& progress,
                          const Notify& notify) {
  if (!format::has_spt_extension(options.output))
    throw UsageError(options.output, ": the output comes first, and its name must end in .spt");
  if (!options.source.crs.empty()) parse_crs(options.source.crs, "-s_srs");
  if (!options.default_crs.empty()) parse_crs(options.default_crs, "-default_srs");
  if (!options.target_crs.empty()) parse_crs(options.target_crs, "-t_srs");
  for (const DatasetRef& input : options.inputs) {
    refuse_if(same_file(input.name, options.output),
              options.output +
                  ": the output is also an input. To add to it, leave it out of the inputs and use "
                  "-append");
  }
  const std::vector<DatasetRef> inputs = list_inputs(options.inputs, options.output, "merged");
  const bool output_exists = exists(options.output);
  if (output_exists && !options.append && !options.overwrite) {
    throw UsageError(options.output,
                     " exists. Add -append to add to it, or -overwrite to replace it");
  }
  format::Writer writer(
      driver::storage_for(options.output), driver::anchored(options.output),
      output_exists && options.append ? format::WriteMode::append : format::WriteMode::replace);
  if (!output_exists && !options.overwrite && exists(options.output))
    throw IoError(options.output, ": another writer has just created it. Try again");
  LayerUnion target(writer, options.output);
  MergeResult result;
  (options.layer.hilbert_sort ? read_and_sort : read_inputs)(inputs, options, target, result,
                                                             part_of(progress, 0, 0.99), notify);
  if (result.inputs == 0)
    throw IoError(options.output, ": no input could be read, so nothing was written");
  check_selection(options, writer);
  for (std::size_t layer = 0; layer < writer.layer_count(); ++layer)
    result.layers.push_back(writer.schema(layer).name);
  progress(0.99);  // The last chance to cancel.
  writer.commit();
  progress(1);
  return result;
}

}  // namespace spt
