// Takes the steps in the param `do` at each of its points, on a table with the columns id, n and note.

#include <unistd.h>

#include <csignal>
#include <fstream>
#include <map>
#include <rowhook/exit.hpp>

namespace {

using rowhook::Call;
using rowhook::Result;

class Script : public rowhook::Exit {
public:
    explicit Script(rowhook::Setup& setup) : name_(setup.name()) {
        for (const rowhook::Param step : setup.params()["do"]) {
            steps_.push_back(step.as<std::string>());
            if (steps_.back() == "emit" || steps_.back() == "sql")
                setup.add_table(steps_.back() == "emit" ? "emitted" : "stated", {{"id", "bigint"}, {"n", "bigint"}});
        }
    }

    Result before_insert(Call& call) override { return play(call); }
    Result after_insert(Call& call) override { return play(call); }
    Result before_update(Call& call) override { return play(call); }
    Result after_update(Call& call) override { return play(call); }
    Result before_delete(Call& call) override { return play(call); }
    Result after_delete(Call& call) override { return play(call); }
    void on_commit() override {
        tell("commit");
        if (falls_at_commit_) std::raise(SIGKILL);
    }
    void on_rollback() override { tell("rollback"); }

private:
    struct Row {
        std::int64_t id;
        std::int64_t n;
        std::string note;
    };

    Result play(Call& call) {
        const rowhook::Image image = call.after().exists() ? call.after() : call.before();
        const Row row{*image.get<std::int64_t>("id"), *image.get<std::int64_t>("n"), *image.get<std::string>("note")};
        for (const std::string& step : steps_) {
            const std::string verb = step.substr(0, step.find(' '));
            const std::string object = step.substr(step.find(' ') + 1);
            act(call, row, verb, object);
            if (verb == "end" && row.note == "skip") return rowhook::skip();
            if (verb == "end" && row.note == "handled") return rowhook::handled();
            Result result = verb == "judge" ? judge(row, object) : run(call, row, verb, object);
            if (!result) return result;
        }
        return rowhook::ok();
    }

    void act(Call& call, const Row& row, const std::string& verb, const std::string& object) {
        if (verb == "emit") call.emit("emitted", {{"id", row.id}, {"n", row.n}});
        if (verb == "sql") call.sql("INSERT INTO stated VALUES (?, ?)", row.id, row.n);
        if (verb == "put") call.put(object, std::to_string(row.id) + " ");
        if (verb == "pad") call.put(object, std::string(static_cast<std::size_t>(row.n), '.') + "\n");
        if (verb == "count") call.count("seen");
        if (verb == "sign") call.final().set("note", *call.final().get<std::string>("note") + "+" + name_);
        if (verb == "tell") tells_ = true;
        if (verb == "tell") tell(std::to_string(row.id));
        if (verb == "fall") falls_at_commit_ = true;
        if (verb != "shift") return;
        for (rowhook::Image image : {call.final(), call.old_final()}) {
            if (image.exists()) image.set("id", *image.get<std::int64_t>("id") + 100);
        }
    }

    /// Objects to a row whose note is `word`, in a way that the word picks, until the file `mended` is there.
    Result judge(const Row& row, const std::string& word) {
        if (row.note != word || is_mended()) return rowhook::ok();
        if (word == "throw") throw std::runtime_error("out of ink");
        if (word == "retry") return ++tries_[row.id] > row.n ? rowhook::ok() : rowhook::retry("not yet");
        if (word == "flaky" && ++tries_[row.id] > row.n) return rowhook::ok();
        return rowhook::fail(word == "other" ? "TST0002" : "TST0001", "the exit objects");
    }

    static Result run(Call& call, const Row& row, const std::string& verb, const std::string& map) {
        if (verb == "load") return call.run(map);
        if (verb == "descend" && row.n > 1)
            return call.run(map, {{"id", row.id}, {"n", row.n - 1}, {"note", row.note}});
        if (verb != "run" && verb != "try") return rowhook::ok();
        Result result = call.run(map, {{"id", row.id}, {"n", row.n}, {"note", row.note}});
        return verb == "run" ? result : rowhook::ok();
    }

    static bool is_mended() { return access("mended", F_OK) == 0; }

    void tell(const std::string& word) const {
        if (tells_) std::ofstream("told.txt", std::ios::app) << word << ' ';
    }

    std::string name_;
    std::vector<std::string> steps_;
    std::map<std::int64_t, std::int64_t> tries_;
    bool tells_ = false;
    bool falls_at_commit_ = false;
};

}  // namespace

ROWHOOK_EXIT(Script)
