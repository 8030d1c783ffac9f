// Gathers the ids of inserts, publishes them at a commit and drops them at a rollback. Its params add habits.

#include <unistd.h>

#include <csignal>
#include <fstream>
#include <map>
#include <rowhook/exit.hpp>

namespace {

using rowhook::Call;
using rowhook::Result;

class Gatherer : public rowhook::Exit {
public:
    explicit Gatherer(rowhook::Setup& setup) : habit_(setup.params().get("habit", "")) {}
    ~Gatherer() override {
        if (calls_ > 0) std::ofstream("calls.txt") << calls_;
    }

    Result before_insert(Call& call) override { return gather(call); }
    Result after_insert(Call& call) override { return gather(call); }
    void on_commit() override {
        std::ofstream("published.txt", std::ios::app) << gathered_;
        std::ofstream("messages.txt", std::ios::app) << messages_;
        gathered_.clear();
        messages_.clear();
    }
    void on_rollback() override {
        gathered_.clear();
        names_.clear();
    }
    void on_committed(std::string_view message) override { messages_ += message; }

private:
    Result gather(Call& call) {
        ++calls_;
        std::string word = *call.after().get<std::string>("id");
        const std::string note = *call.after().get<std::string>("note");
        if (note == "crash" && access("crashed", F_OK) != 0 && std::ofstream("crashed")) std::raise(SIGKILL);
        if (habit_ == "counts") word += ":" + *call.sql("SELECT count(*) FROM t")[0].get<std::string>(0);
        if (habit_ == "caches") word += ":" + name_of(call, 1);
        if (habit_ == "numbers") call.final().set("n", calls_);
        if (habit_ == "bulky") word.append(100'000, '.');
        if (habit_ == "fickle" && ++seen_[word] > 1) return rowhook::fail("TST0003", "seen before");
        gathered_ += word + " ";
        call.after_commit(word + " ");
        return note == "stop" ? rowhook::stop() : rowhook::ok();
    }

    const std::string& name_of(Call& call, int id) {
        if (names_.count(id) == 0)
            names_[id] = *call.sql("SELECT name FROM names WHERE id = ?", id)[0].get<std::string>(0);
        return names_[id];
    }

    std::string habit_;
    std::string gathered_;
    std::string messages_;
    std::map<int, std::string> names_;
    std::map<std::string, int> seen_;
    std::int64_t calls_ = 0;
};

}  // namespace

ROWHOOK_EXIT(Gatherer)
