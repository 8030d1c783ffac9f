#include <rowhook/exit.hpp>

#include "harness/check.hpp"
#include "harness/files.hpp"
#include "rig.hpp"

namespace {

/// `email` has become `mail`, and then `contact`. The classic tables keep the first name.
struct Renamed : rig::Rig {
    Renamed() : Rig({"id bigint!", "email varchar(5)"}) {
        for (rh::Column* column : {&source.columns[1], &target.columns[1]}) {
            column->name = "contact";
            column->former_names = {"email", "mail"};
        }
    }

    std::string inserted(const std::string& row) {
        rig::Trip& trip = insert(row);
        const std::string result = before(trip);
        return result == "ok" ? rig::show(trip.call.final) : result;
    }

    rig::LogCapture log;
};

struct KeepsACopy : rowhook::Exit {
    explicit KeepsACopy(rowhook::Setup& given) : setup(given), email(given.source().column("email")) {
        CHECK(email.name() == "contact");
        CHECK(email.former_names() == std::vector<std::string_view>{"email", "mail"});
        CHECK(given.add_column("mail", "text").index() == 1);
        given.add_table("copies", {email, {"mail", "text"}});
    }

    rowhook::Result before_insert(rowhook::Call& call) override {
        if (call.after().has("mail") && call.changed("email"))
            call.final().set("email", call.after().get<std::string>(email)->substr(1));
        return rowhook::ok();
    }

    void on_schema_change(const rowhook::SchemaChange& change) override {
        if (change.kind != rowhook::SchemaChange::Kind::column_renamed) throw std::runtime_error("not a rename");
        setup.log(std::string(change.former) + " is " + std::string(change.name));
    }

    rowhook::Setup setup;
    rowhook::Column email;
};

}  // namespace

TEST_CASE("an exit in C finds a renamed column by any of its names, with today's and the released headers") {
    for (const std::string library : {"exit_hide", "exit_hide_released"}) {
        for (const bool isolated : {false, true}) {
            for (const std::string name : {"", "mail", "contact"}) {
                INFO(library, " ", isolated, " ", name);
                Renamed rig;
                rig.config.isolation.process = isolated;
                if (!name.empty()) rig.config.params = rig::scalars({{"column", name}});
                rig.load(harness::exit_library(library));
                CHECK(rig.inserted("1|ann") == "1|a");
                CHECK(rig.target.column_names() == std::vector<std::string>{"id", "contact"});
                CHECK(harness::contains(rig.log.take(), "sees the column contact as") ==
                      (library != "exit_hide" && name != "contact"));

                rig.exit->on_schema_change({rh::SchemaChange::Kind::ColumnRenamed, "contact", "mail"});
                CHECK(rig.log.take() == (library == "exit_hide"
                                             ? "0 subscription shop, table public.orders, exit hook: 3 contact mail\n"
                                             : ""));
            }
        }
    }
}

TEST_CASE_FIXTURE(Renamed, "an exit in C++ finds a renamed column, and is told of the migration") {
    create(rh::link_exit(config, rowhook::describe<KeepsACopy>()));
    CHECK(inserted("1|ann") == "1|nn");
    CHECK(exit->traits().tables.at(0).columns[0].former_names == std::vector<std::string>{"email"});
    exit->on_schema_change({rh::SchemaChange::Kind::ColumnRenamed, "contact", "mail"});
    CHECK_CONTAINS(log.take(), "mail is contact");
    exit->on_schema_change({rh::SchemaChange::Kind::KeyChanged});
    CHECK_CONTAINS(log.take(), "not a rename");
}

TEST_CASE_FIXTURE(Renamed, "a classic exit keeps its struct when a column is renamed") {
    struct Image {
        std::int64_t id;
        std::uint32_t length;
        char email[21];
    };
    config.kind = rh::ExitKind::Classic;
    config.columns = {"id", "email"};
    create(rh::link_exit(
        config, [](char*, const char*, std::int32_t, const void*, const void* after, std::int32_t, std::int32_t,
                   const std::uint8_t*, const std::uint8_t*, const rh_journal_header*, const rh_journal_header*,
                   std::int32_t, void* final, std::int32_t, std::uint8_t*, const char*) {
            static_cast<Image*>(final)->email[0] = static_cast<const Image*>(after)->email[1];
        }));
    CHECK(inserted("1|ann") == "1|nnn");
}

TEST_CASE_FIXTURE(Renamed, "stock exits go on with a renamed column that their params name") {
    config.params = rig::scalars({{"columns", "email"}});
    load(harness::build_path("lib/rowhook/mask.so"));
    CHECK(inserted("1|ann") == "1|***");

    config.params = rig::scalars({{"where", "mail = 'ann'"}});
    load(harness::build_path("lib/rowhook/filter.so"));
    CHECK(inserted("1|ann") == "1|ann");
    CHECK(inserted("1|bo") == "skip");

    source.key = target.key = {"contact"};
    config.params = rig::scalars({});
    load(harness::build_path("lib/rowhook/soft_delete.so"));
    inserted("1|ann");
    CHECK(services.take() == "look_up 0 ann");
    CHECK(exit->traits().lookups.at(0).on == std::vector<std::string>{"contact"});
}
