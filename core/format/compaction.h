// Every append leaves the root and a page behind as dead bytes, and a deleted layer leaves all of
// its own. When they outweigh the rest, the writer replaces the set by a copy without them.
#pragma once

#include "core/format/writer.h"

namespace spt::format {

/// Whether the dead bytes are worth a copy. For a set with few of them it reads little.
bool is_wasteful(const Reader& set);

/// Adds all of `set` to an empty writer. Runs of tiny blocks, as small appends leave, are joined.
void copy_set(const Reader& set, Writer& copy);

}  // namespace spt::format
