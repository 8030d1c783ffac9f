#include <openssl/hmac.h>

#include <rowhook/exit.hpp>

#include "exit_host/toolkit/toolkit.hpp"
#include "harness/check.hpp"
#include "harness/files.hpp"
#include "rig.hpp"

namespace {

/// The document with each value at the path in angle brackets, as a string.
struct Brackets : rowhook::Exit {
    explicit Brackets(rowhook::Setup& setup) : path(setup.json_path(setup.params().get<std::string>("path"))) {}

    rowhook::Result before_insert(rowhook::Call& call) override {
        const rowhook::JsonMatches found = call.json(path, call.after().value("doc"));
        for (std::size_t i = 0; i < found.size(); ++i) {
            if (found[i].text == "break") found.replace(i, {rowhook::JsonKind::number, "1, \"more\": 2"});
            found.replace(i, "<" + std::string(found[i].text) + ">");
        }
        call.final().set("doc", found.document());
        return rowhook::ok();
    }

    rowhook::JsonPath path;
};

std::string bracketed(const std::string& path, const std::string& document) {
    rig::Rig rig({"id bigint!", "doc json"});
    rig.config.params = rig::scalars({{"path", path}});
    rig.create(rh::link_exit(rig.config, rowhook::describe<Brackets>()));
    rig::Trip& trip = rig.insert("1|" + document);
    const std::string result = rig.before(trip);
    return result == "ok" ? rig::show(trip.call.final).substr(2) : result;
}

}  // namespace

TEST_CASE("the keyed hash is OpenSSL's HMAC-SHA256 at every length of key") {
    for (std::size_t length = 1; length < 140; ++length) {
        const std::string key(length, '\xE9');
        const std::string text(length - 1, 'x');
        rh::exits::KeyedHash::Digest expected = {};
        HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
             reinterpret_cast<const unsigned char*>(text.data()), text.size(), expected.data(), nullptr);
        REQUIRE(rh::exits::KeyedHash(key).digest(text) == expected);
    }
}

TEST_CASE("a JSON path finds its values, and a replacement leaves the other bytes") {
    const char* const cases[][3] = {
        {"$", " 1.50 ", R"( "<1.50>" )"},
        {"a", R"({"a" : true,"b":{"a":1},"a":null})", R"({"a" : "<true>","b":{"a":1},"a":"<null>"})"},
        {"$.a", R"({"a":"x\"\u00e9\n"})", R"({"a":"<x\"é\n>"})"},
        {"$.a", R"({"a":[1, {}],"b":[]})", R"({"a":"<[1, {}]>","b":[]})"},
        {"$.*.b", R"({"x":{"b":-1e5},"y":{"c":2},"z":3})", R"({"x":{"b":"<-1e5>"},"y":{"c":2},"z":3})"},
        {"$[1][*]", "[[1],[2,[3]],[4]]", R"([[1],["<2>","<[3]>"],[4]])"},
        {"$['a.b'].\"c \\\"d\"", R"({"a.b":{"c \"d":1}})", R"({"a.b":{"c \"d":"<1>"}})"},
        {"$ref", R"({"$ref":1})", R"({"$ref":"<1>"})"},
        {"a.b", R"({"a":[{"b":1},[{"b":2}],3]})", R"({"a":[{"b":"<1>"},[{"b":"<2>"}],3]})"},
        {"a[*].b", R"({"a":{"b":1}})", R"({"a":{"b":"<1>"}})"},
        {"a[1]", R"({"a":1})", R"({"a":1})"},
        {"a", "NULL", "NULL"},
        {"a", "-", "-"}};
    for (const auto& test : cases) CHECK_MESSAGE(bracketed(test[0], test[1]) == test[2], std::string(test[0]));

    for (const std::string& wrong : {std::string(R"({"a":"secret"} x)"), std::string("1\0secret", 8),
                                     std::string(100'000, '['), std::string(R"({"a":"break"})")}) {
        const std::string result = bracketed("a", wrong);
        CHECK(result.starts_with("RHDATA"));
        CHECK_LACKS(result, "secret");
    }
    for (const char* path : {"", "$.", "a..b", "a[", "a[-1]", "a[0", "$.\"a", "a.**", "a ? (@ > 1)", "a->b"})
        CHECK_CONTAINS(harness::failure_of([&] { bracketed(path, "1"); }).cause, "cannot be read at character");
}

TEST_CASE("an exit in C has the mask's hash and JSON paths, in process and isolated") {
    rig::Rig masked({"id bigint!"});
    masked.config.params = rig::scalars({{"key", "k"}, {"columns", ""}});
    masked.config.params.items[1] = rig::scalars({{"id", "hash"}});
    masked.config.params.items[1].key = "columns";
    masked.load(harness::build_path("lib/rowhook/mask.so"));
    rig::Trip& by_mask = masked.insert("7");
    REQUIRE(masked.before(by_mask) == "ok");
    CHECK(rig::show(by_mask.call.final) == "7982");

    for (const bool isolated : {false, true}) {
        rig::Rig rig({"id bigint!", "doc json"});
        rig.config.isolation.process = isolated;
        rig.config.params = rig::scalars({{"key", "k"}, {"path", "$.to[*]"}});
        rig.load(harness::exit_library("exit_pseudonyms"));
        rig::Trip& trip = rig.insert(R"(7|{"to": ["ann@example.com", ""]})");
        CHECK(rig.before(trip) == "ok");
        CHECK(rig::show(trip.call.final) == R"(7982|{"to": ["812b", "8bb9"]})");
        CHECK(rig.before(rig.insert("7|{")).starts_with("RHDATA"));

        rig.config.params = rig::scalars({{"path", "$"}});
        rig.load(harness::exit_library("exit_pseudonyms"));
        CHECK_CONTAINS(rig.before(rig.insert("7|1")), "no key");
    }
}
