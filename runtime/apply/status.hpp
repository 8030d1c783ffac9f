#pragma once

namespace rh {

/// The exit status of a command. Of several, the largest stands.
enum class Status {
    Ok = 0,
    Warning = 4,  ///< It finished, but changes were skipped on error or held, or a difference was found.
    Usage = 8,    ///< A wrong call or configuration; nothing was applied.
    Stopped = 12,
};

}  // namespace rh
