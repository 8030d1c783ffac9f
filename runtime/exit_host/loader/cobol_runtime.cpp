#include "exit_host/loader/cobol_runtime.hpp"

#include <dlfcn.h>

#include <array>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <string>
#include <utility>

namespace rh::exits {
namespace {

std::recursive_mutex cobol_turn;
int (*tidy_cobol)() = nullptr;

/// `cob_init` takes the signals of crashes, and sets a locale in which drivers would word their errors otherwise.
void start_without_trace(void (*start)(int, char**)) {
    constexpr int standard_signals = 32;
    std::array<struct sigaction, standard_signals> actions{};
    for (int number = 1; number < standard_signals; ++number) ::sigaction(number, nullptr, &actions[number]);
    const std::string locale = std::setlocale(LC_ALL, nullptr);
    start(0, nullptr);
    std::setlocale(LC_ALL, locale.c_str());
    for (int number = 1; number < standard_signals; ++number) ::sigaction(number, &actions[number], nullptr);
}

}  // namespace

std::recursive_mutex* start_cobol_runtime(void* library) {
    const auto start = reinterpret_cast<void (*)(int, char**)>(::dlsym(library, "cob_init"));
    const auto tidy = reinterpret_cast<int (*)()>(::dlsym(library, "cob_tidy"));
    if (start == nullptr || tidy == nullptr) return nullptr;
    const std::lock_guard lock(cobol_turn);
    if (std::exchange(tidy_cobol, tidy) == tidy) return &cobol_turn;
    start_without_trace(start);
    std::atexit([] { tidy_cobol(); });
    return &cobol_turn;
}

}  // namespace rh::exits
