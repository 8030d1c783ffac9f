#include <csignal>
#include <cstdlib>

#include "compile.hpp"
#include "rig.hpp"

using harness::exit_library;
using rig::Rig;

namespace {

std::string refusal(rh::ExitConfig config) {
    config.place = "shop.yaml:9";
    std::vector<std::string> told;
    for (const bool isolated : {false, true}) {
        config.isolation.process = isolated;
        const rh::Failure failure = harness::failure_of([&] { rh::load_exit(config); });
        CHECK((failure.fault == rh::Fault::Usage && failure.place == config.place));
        told.push_back(describe(failure));
    }
    CHECK(told[0] == told[1]);
    return told[0];
}

std::string classic_refusal(const std::string& library, const std::string& function) {
    return refusal({.kind = rh::ExitKind::Classic, .library = library, .function = function});
}

}  // namespace

TEST_CASE("a library that cannot be used is refused with the cause") {
    const harness::Scratch scratch;
    const std::string prices = exit_library("exit_prices");
    const std::string classic = exit_library("exit_fault_abort");
    CHECK_CONTAINS(refusal({.library = scratch.path("none.so")}), "none.so: No such file");
    CHECK_CONTAINS(refusal({.library = scratch.folder()}), "Is a directory");
    CHECK_CONTAINS(refusal({.library = scratch.write("source.so", "int x;")}), "not a shared library");
    CHECK_CONTAINS(refusal({.library = scratch.write("cut.so", harness::read_file(prices).substr(0, 5000))}),
                   "cut short");
    CHECK_CONTAINS(refusal({.library = classic}), "`kind: classic`");
    CHECK_CONTAINS(refusal({.library = exit_library("exit_watch")}), "it is a notify exit");
    CHECK_CONTAINS(refusal({.library = prices, .points = bit_of(rh::Point::AfterInsert)}),
                   "choose from those that it has: before_insert, after_update");
    CHECK_CONTAINS(classic_refusal(classic, "fautly"), "did you mean faulty?");
    CHECK_CONTAINS(classic_refusal(classic, "abort"), "has no function abort");
    CHECK_CONTAINS(classic_refusal(prices, "check_credit"), "it is a native exit");

    scratch.write("mangled.cpp", "void check_credit(char*) {}");
    CHECK_CONTAINS(classic_refusal(rig::compile(scratch, "mangled.so", {"mangled.cpp"}), "check_credit"),
                   "extern \"C\"");
    scratch.write("lacks.c", "void lacking(void); void f(void) { lacking(); }");
    CHECK_CONTAINS(classic_refusal(rig::compile(scratch, "lacks.so", {"lacks.c"}), "f"), "undefined symbol: lacking");
    scratch.write(
        "future.c",
        "#include <rowhook/exit.h>\n#undef RH_ABI_VERSION\n#define RH_ABI_VERSION 2\nRH_EXIT(.create = NULL)\n");
    CHECK_CONTAINS(refusal({.library = rig::compile(scratch, "future.so", {"future.c"})}), "ABI version 2.");
}

TEST_CASE("stock exits are found by name") {
    const harness::Scratch scratch;
    ::setenv("ROWHOOK_STOCK_PATH", scratch.folder().c_str(), 1);
    CHECK_CONTAINS(refusal({.stock = "prices"}), "holds none");
    scratch.write("prices.so", harness::read_file(exit_library("exit_prices")));
    CHECK_CONTAINS(refusal({.stock = "prises"}), "did you mean prices?");
    Rig rig({"id bigint!", "sku text"});
    rig.config.stock = "prices";
    rig.config.points = rh::all_points;
    rig.load("");
    ::unsetenv("ROWHOOK_STOCK_PATH");
    CHECK(rig.before(rig.insert("1|NULL")).starts_with("PRC0001"));
}

TEST_CASE("each load has its own code and statics, and finds the libraries beside it") {
    const rig::LogCapture log;
    const harness::Scratch scratch;
    scratch.write("helper.c", "int first_digit(void) { return '0'; }");
    rig::compile(scratch, "libhelper.so", {"helper.c", "-Wl,-soname,libhelper.so"});
    scratch.write("count.cpp", R"(#include <rowhook/classic.h>
        extern "C" int first_digit();
        inline int next() { static int calls = START; return ++calls; }
        RH_CLASSIC_EXIT(count) { pReturnCode[0] = static_cast<char>(first_digit() + next()); })");
    std::deque<Rig> rigs;
    for (const char* start : {"-DSTART=0", "-DSTART=5"}) {
        Rig& rig = rigs.emplace_back(std::vector<std::string>{"id bigint!"});
        rig.config.kind = rh::ExitKind::Classic;
        rig.config.function = "count";
        rig.load(rig::compile(scratch, "count.so", {"count.cpp", start, "-L.", "-lhelper", "-Wl,-rpath,$ORIGIN"}));
    }
    scratch.write("count.so", "");
    CHECK(rigs[0].before(rigs[0].insert("1")).starts_with("1:"));
    CHECK(rigs[1].before(rigs[1].insert("1")).starts_with("6:"));
}

TEST_CASE("an exit that ends the runtime is named, with its point and position") {
    for (const auto& [fault, cause] : std::vector<std::pair<std::string, std::string>>{
             {"bad_pointer", "SIGSEGV"}, {"stack", "SIGSEGV"}, {"abort", "SIGABRT"}, {"exit", "a call of exit()"}}) {
        const harness::Finished ended =
            harness::run({harness::build_path("bin/exit_driver"), exit_library("exit_fault_" + fault), "here"});
        const std::string expected =
            "subscription shop, table public.orders, exit hook, before_insert, at changes.jsonl:2: RHCRASH: the exit "
            "ended the runtime with " +
            cause;
        CHECK_CONTAINS(ended.err, expected);
        CHECK(ended.status != 0);
    }
}
