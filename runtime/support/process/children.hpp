#pragma once

namespace rh::process {

/// Closes a descriptor in every child that is forked or spawned from now on. A child of an exit would otherwise hold
/// a lock, a slot or a port after this process has gone. Nothing need be done when the descriptor is closed.
void keep_from_children(int descriptor);

}  // namespace rh::process
