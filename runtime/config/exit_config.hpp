#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/limits.hpp"
#include "model/point.hpp"

namespace rh {

/// An exit's `params`, as YAML gave them.
struct Param {
    enum class Kind { Null, Scalar, List, Map };

    Kind kind = Kind::Null;
    std::string key;   ///< Its name in the map that holds it.
    std::string text;  ///< Of a scalar.
    std::vector<Param> items;
};

enum class OnError { Stop, Skip, ErrorTable, Retry };

struct RetryConfig {
    int attempts = 5;     ///< Tries in all, with the first.
    Duration delay{100};  ///< Doubles after each try.
    OnError then = OnError::Stop;
};

struct IsolationConfig {
    bool process = false;  ///< `isolation: process`.
    Duration timeout{30'000};
    std::uint64_t memory = 0;  ///< Bytes; 0 for no limit.
};

enum class ExitKind { Native, Classic };

struct ExitConfig {
    std::string place;
    std::string name;  ///< Default: the stock name, the function, or the library's stem.
    ExitKind kind = ExitKind::Native;
    std::string stock;
    std::string library;
    std::string function;
    PointSet points = 0;  ///< 0 when not given: a native exit is then called at those that it implements.
    /// What a native exit's library implements, which whoever loads it notes here. Until then it may be anything.
    std::shared_ptr<std::atomic<PointSet>> implemented = std::make_shared<std::atomic<PointSet>>(all_points);
    std::vector<std::string> columns;
    Param params;
    bool partial_images = false;
    bool batch_safe = false;
    bool writes_vary = false;
    bool bypass_refresh = false;  ///< `on_refresh: bypass`.
    bool protects = true;         ///< False for a user's exit that hides nothing.
    IsolationConfig isolation;
    std::optional<OnError> on_error;
    std::optional<RetryConfig> retry;
    std::map<std::string, OnError> on_code;
};

struct NotifyConfig {
    enum class Method { Exit, Exit64, ExitEon, Msg };
    enum class Level { Off, Low, Medium, High, Ultra };

    std::string place;
    Method method = Method::Exit;
    Level level = Level::Low;
    std::string library;
    std::string function = "_dynamn";
    std::string string;
    bool stop_on_error = false;  ///< `on_error: stop`; the default is `log`.
    IsolationConfig isolation;
};

}  // namespace rh
