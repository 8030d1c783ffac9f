#pragma once

#include <string>
#include <string_view>

namespace rh {

/// Appends all of `bytes` to a file or none, and waits for the disk. A failure is fatal.
///
///  1. It locks the file against other appends of this kind.
///  2. If the file has a note, and ends inside the range that the note names, a crash has torn that append: it is cut.
///  3. It notes the range that it is about to write, in an extended attribute.
///  4. It writes and syncs. If that fails, it cuts the file back.
///  5. It removes the note.
///
/// A pipe or a device is only written.
void append_whole(const std::string& path, std::string_view bytes);

}  // namespace rh
