// The bookmarks of a spool's files.

#include <cstdio>

#include "project.hpp"

TEST_CASE("a spool's bookmark goes only under retention_days, when it is that old and its file has gone") {
    on_every_target([](servers::Server* server) {
        ApplyProject site(server);
        const auto parts_after_run = [&](const std::string& keys) {
            site.set(table("", "", "t", ""), "source: {type: spool, path: inbox, " + keys + "}");
            CHECK_STATUS(site.run(), 0);
            return site.sql("SELECT part FROM rowhook_bookmarks ORDER BY part");
        };
        site.write("inbox/gone", ins(1));
        site.write("inbox/kept", ins(2));
        site.write("inbox/recent", ins(3));
        site.write("inbox/tail", ins(4));
        CHECK(parts_after_run("retention_days: 30") == "gone; kept; recent; tail");
        for (const char* name : {"inbox/gone", "inbox/recent", "inbox/tail"}) std::remove(site.path(name).c_str());
        site.sql("UPDATE rowhook_bookmarks SET saved_at = '2001-01-01 00:00:00+00' WHERE part <> 'recent'");

        CHECK(parts_after_run("") == "gone; kept; recent; tail");
        CHECK(parts_after_run("retention_days: 30") == "kept; recent; tail");
        CHECK(parts_after_run("retention_days: 0") == "kept; tail");

        site.write("inbox/gone", ins(5));
        CHECK(parts_after_run("") == "gone; kept; tail");
        CHECK(site.sql("SELECT max(sequence) FROM rowhook_bookmarks") == "5");
        CHECK(site.ids() == "1 2 3 4 5");
    });
}
