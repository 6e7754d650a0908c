// Reads one input into blocks. Each is read knowing nothing of the others.
#pragma once

#include <variant>

#include "core/common/in_order.h"
#include "core/format/block_encoder.h"
#include "lib/merge/options.h"

namespace spt {

/// The blocks that follow belong to this layer, and their columns to its fields.
struct LayerStart {
  format::Schema schema;   ///< Under the name that it is merged into.
  std::string origin;      ///< The input and its layer, for messages.
  std::string own_name{};  ///< In the input.
  std::string notice{};
};

/// Whatever came before this from the same input is void.
struct InputFailure {
  std::string message;
  bool is_misuse = false;  ///< The options do not suit the input, which may be sound.
};

using InputEvent = std::variant<LayerStart, format::EncodedBlock, InputFailure>;

/// Throws if the input cannot be read whole.
void read_input(const DatasetRef& input, const MergeOptions& options, unsigned threads,
                const InOrder<InputEvent>::Emit& emit);

}  // namespace spt
