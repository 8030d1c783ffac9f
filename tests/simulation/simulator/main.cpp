// simulate FIRST [LAST] [--flaw NAME]
//
// Plays a range of seeds and prints each that fails. A single seed also shows its log and, if it fails, leaves its
// files.

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <new>
#include <optional>
#include <string>
#include <vector>

#include "simulation.hpp"
#include "support/log_setup.hpp"

namespace {

namespace fs = std::filesystem;
using sim::Flaw;

/// Far more than the cores, since a seed spends most of its time in the runtime's pause after a passing fault.
constexpr std::size_t workers = 48;
constexpr unsigned seconds_for_a_seed = 600;
constexpr std::uint64_t most_failures = 20;

struct Request {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    Flaw flaw = Flaw::None;
};

/// In memory that the workers share.
struct Board {
    std::atomic<std::uint64_t> next_seed = 0;
    std::atomic<std::uint64_t> failures = 0;
    std::array<std::atomic<std::uint64_t>, workers> playing{};
    sim::Tally tally;
};

std::optional<Request> read_request(std::vector<std::string> words) {
    const std::map<std::string_view, Flaw> flaws(sim::flaw_names.begin(), sim::flaw_names.end());
    Flaw flaw = Flaw::None;
    if (words.size() > 2 && words.end()[-2] == "--flaw" && flaws.contains(words.back())) {
        flaw = flaws.at(words.back());
        words.resize(words.size() - 2);
    }
    for (const std::string& word : words) {
        if (word.empty() || word.size() > 18 || word.find_first_not_of("0123456789") != std::string::npos)
            return std::nullopt;
    }
    if (words.empty() || words.size() > 2 || std::stoull(words.front()) > std::stoull(words.back()))
        return std::nullopt;
    return Request{std::stoull(words.front()), std::stoull(words.back()), flaw};
}

void report(Board& board, std::uint64_t seed, const std::string& what) {
    ++board.failures;
    fmt::print("seed {}: {}\n", seed, what);
    std::fflush(stdout);
}

void work(const Request& request, Board& board, std::size_t worker, const std::string& folder) {
    // The runtime's log goes by this stream, and a sanitizer's report by the descriptor, which stays.
    std::optional<rh::log::Muted> muted;
    if (request.first != request.last) {
        stderr = std::fopen("/dev/null", "we");
        muted.emplace();
    }
    const std::uint64_t enough = request.flaw == Flaw::None ? most_failures : 1;
    for (std::uint64_t seed = 0; board.failures < enough && (seed = board.next_seed++) <= request.last;) {
        board.playing[worker] = seed;
        alarm(seconds_for_a_seed);
        try {
            sim::simulate(seed, folder, request.flaw, board.tally);
        } catch (const std::exception& error) {
            report(board, seed, error.what());
        }
    }
}

}  // namespace

int main(int count, char** arguments) {
    const std::optional<Request> request = read_request({arguments + 1, arguments + count});
    if (!request) {
        std::fputs("usage: simulate FIRST [LAST] [--flaw NAME]\nflaws:\n", stderr);
        for (const auto& flaw : sim::flaw_names) fmt::print(stderr, "  {}\n", flaw.first);
        return 2;
    }
    std::string folder = fs::temp_directory_path() / "rowhook-simulation-XXXXXX";
    void* const shared = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED || mkdtemp(folder.data()) == nullptr) {
        std::perror("simulate");
        return 2;
    }
    Board& board = *new (shared) Board{request->first};

    std::map<pid_t, std::size_t> started;
    for (std::size_t worker = 0; worker < workers && worker <= request->last - request->first; ++worker) {
        const pid_t child = fork();
        if (child == 0) {
            work(*request, board, worker, fmt::format("{}/{}", folder, worker));
            return 0;
        }
        if (child > 0) started[child] = worker;
    }
    int status = 0;
    for (pid_t ended = 0; (ended = wait(&status)) > 0;) {
        if (status != 0)
            report(board, board.playing[started.at(ended)], fmt::format("died with wait status {}", status));
    }

    for (std::size_t event = 0; event < sim::Tally::event_count; ++event)
        fmt::print("{:>10} {}\n", board.tally.counts[event].load(), sim::Tally::names[event]);
    if (request->first == request->last && board.failures > 0) {
        fmt::print("its files are in {}/0\n", folder);
    } else {
        fs::remove_all(folder);
    }
    return board.failures > 0 || started.empty() ? 1 : 0;
}
