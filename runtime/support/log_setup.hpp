#pragma once

#include <chrono>
#include <string>
#include <string_view>

/// The log of a process that runs for long.
namespace rh::log {

/// While one lives, this thread writes nothing below the level of an error.
class Muted {
public:
    Muted();
    ~Muted();
    Muted(const Muted&) = delete;
    Muted& operator=(const Muted&) = delete;
};

enum class Level { Info, Warning, Error };

/// From here on each line is a JSON object.
void use_json();
/// Names the subscription that this thread's lines are about.
void set_subject(std::string subscription);

/// From here on only the first few of the lines that differ in nothing but their numbers are written.
void hold_down_repeats();
/// Says how many were left out of each kind that began at least `age` ago, and lets that kind through again.
void tell_of_repeats(std::chrono::seconds age);

/// A line that is never held down.
void milestone(std::string_view text, Level level = Level::Info);

}  // namespace rh::log
