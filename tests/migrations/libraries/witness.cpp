// Writes the column `v` in capitals, prints what it is told of migrations, and with `posts: true` logs each insert.
#include <cctype>
#include <cstdio>
#include <rowhook/exit.hpp>
#include <string>

class Witness : public rowhook::Exit {
public:
    explicit Witness(rowhook::Setup& setup) : posts_(setup.params().get("posts", false)) {
        if (posts_) setup.add_table("posted", {{"id", "integer"}});
    }

    rowhook::Result before_insert(rowhook::Call& call) override {
        std::string text = call.after().get<std::string>("v").value_or("");
        for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
        call.final().set("v", text);
        if (posts_) call.emit("posted", {{"id", call.after().get<std::int64_t>("id").value_or(0)}});
        return rowhook::ok();
    }

    void on_schema_change(const rowhook::SchemaChange& change) override {
        std::printf("told: %s, once '%s'\n", std::string(change.name).c_str(), std::string(change.former).c_str());
    }

private:
    bool posts_;
};

ROWHOOK_EXIT(Witness)
