#pragma once

namespace weft::cluster {

/// Ranks on one machine that may all run on the same cores take a part of them each. Says on standard error if
/// binding leaves cores of the machine to no rank. Every rank must call it.
void share_out_cores();

}  // namespace weft::cluster
