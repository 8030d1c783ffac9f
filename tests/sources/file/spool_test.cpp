#include <cstdio>

#include "rig.hpp"

using rig::inserts;

namespace {

struct Spool : rig::Rig {
    Spool() {
        source_config().driver = &rh::spool_driver();
        files().path = scratch.path("in");
        files().pattern = "*.json";
        scratch.write("in/.hidden.json", "junk");
        scratch.write("in/notes.txt", "junk");
    }

    void drop(const std::string& name, const std::string& content) const {
        REQUIRE(std::rename(scratch.write("coming", content).c_str(), scratch.path("in/" + name).c_str()) == 0);
    }

    [[nodiscard]] std::string origins() const {
        std::string text;
        for (const rh::Change& change : changes) {
            text += std::to_string(change.origin.sequence) + "@" + change.origin.position + " ";
        }
        return text;
    }
};

}  // namespace

TEST_CASE("a spool takes files in name order, each once and as a map") {
    Spool spool;
    spool.drop("c.json", inserts(3, 3));
    spool.drop("b.json", inserts(1, 2));
    spool.drop("empty.json", "");
    spool.run();
    CHECK(spool.origins() == "1@b.json:1 2@b.json:2 3@c.json:1 ");
    int maps = 0;
    for (const rh::Boundary& boundary : spool.boundaries) maps += boundary.ends_input ? 1 : 0;
    CHECK(maps == 3);
    CHECK(spool.run().empty());

    spool.drop("a.json", inserts(4, 4));
    CHECK(spool.source->lag(spool.bookmarks).value().amount == inserts(4, 4).size());
    spool.drop("b.json", inserts(1, 2));
    spool.drop("c.json", inserts(5, 5));
    CHECK(spool.run() == "insert(4); insert(5);");
    CHECK(spool.origins() == "4@a.json:1 5@c.json:1 ");
}

TEST_CASE("a file that was begun is finished before one that came late") {
    Spool spool;
    spool.drop("b.json", inserts(1, 1) + "{\"half");
    spool.drop("c.json", inserts(4, 4));
    CHECK(spool.run() == "insert(1); RHPARSE");
    spool.drop("a.json", inserts(3, 3));
    spool.drop("b.json", inserts(7, 8));
    CHECK_CONTAINS(harness::failure_of([&] { spool.run(); }).advice, "rowhook reset");
    spool.drop("b.json", inserts(1, 2));
    CHECK(spool.run() == "insert(2); insert(3); insert(4);");
}

TEST_CASE("a target that is behind gets the sequences that the other had") {
    Spool spool;
    spool.files().on_success = rh::OnSuccess::Delete;
    spool.acknowledges = false;
    spool.drop("z.json", inserts(1, 1));
    spool.run();
    const auto behind = spool.bookmarks[0];
    spool.drop("m.json", inserts(2, 2));
    spool.run();
    spool.drop("a.json", inserts(3, 3));
    spool.bookmarks.push_back(behind);
    spool.run();
    CHECK(spool.origins() == "2@m.json:1 3@a.json:1 ");
    CHECK(spool.scratch.exists("in/m.json"));
}

TEST_CASE("the next start finishes a delete that a crash cut off") {
    Spool spool;
    spool.files().on_success = rh::OnSuccess::Delete;
    spool.drop("a.json", inserts(1, 1));
    spool.acknowledges = false;
    spool.run();
    CHECK(spool.scratch.exists("in/a.json"));
    CHECK(spool.run().empty());
    CHECK(!spool.scratch.exists("in/a.json"));
}

TEST_CASE("a followed spool moves files without overwriting") {
    Spool spool;
    spool.files().on_success = rh::OnSuccess::Move;
    spool.files().move_to = spool.scratch.path("done");
    spool.start(true);
    CHECK(spool.drain().empty());
    for (const int id : {1, 2}) {
        spool.drop("a.json", inserts(id, id));
        CHECK(spool.drain() == "insert(" + std::to_string(id) + ");");
    }
    CHECK(!spool.scratch.exists("in/a.json"));
    CHECK(spool.scratch.read("done/a.json") == inserts(1, 1));
    CHECK(spool.scratch.read("done/a.json.1") == inserts(2, 2));
}
