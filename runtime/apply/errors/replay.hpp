#pragma once

#include <functional>
#include <map>
#include <string>

#include "apply/session.hpp"

namespace rh {

struct ErrorEdit {
    enum class Action { Replay, Discard };

    Action action = Action::Replay;
    /// Takes the index of a target and one of its held or waiting rows.
    std::function<bool(std::size_t, const state::ErrorRow&)> is_chosen;
    bool force = false;    ///< Also replays records whose table could not be told.
    bool dry_run = false;  ///< Calls no exit and changes nothing; each replay is taken to succeed.
};

/// The rows that an edit has dealt with, by target and id, in their new state and without their changes.
using EditedErrors = std::map<std::pair<std::size_t, std::uint64_t>, state::ErrorRow>;

/// Replays or discards held changes in their first order. It takes turns with a daemon, a few hundred at a time.
void edit_errors(Session& session, const ErrorEdit& edit, EditedErrors& edited);

}  // namespace rh
