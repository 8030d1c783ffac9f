#include <random>
#include <string>

#include "formats/json/json.hpp"
#include "harness/check.hpp"

namespace {

std::string spelt_out(const rh::Json* root) {
    if (root == nullptr) return "refused";
    std::string text;
    for (const rh::Json* node = root; node != root + root->span; ++node) {
        text.append(node->key).append("=").append(node->text);
        text += " " + std::to_string(static_cast<int>(node->kind)) + "/" + std::to_string(node->span) + "\n";
    }
    return text;
}

}  // namespace

TEST_CASE("a record reads the same whether or not its skeleton is known") {
    const std::string records[] = {
        R"({"before":null,"after":{"id":101,"name":"a b","w":-3.5e+2,"tags":["x",true,{}],"q\"k":"é"},"seq":"[\"1\",\"2\"]"})",
        R"({ "a" : [ 0 , false ] , "b" : { "c" : "" } })"};
    const std::string pieces[] = {"\"",   "\\", "\\\"", "\\n",  "\\u0041", ",",        ":", "{", "}",
                                  "[",    "]",  " ",    "0",    "7",       "-",        ".", "e", "null",
                                  "true", "x",  "\t",   "\x01", "\xC3",    "\xC3\xA9", ""};
    std::mt19937 random(7);
    int accepted = 0;
    for (int round = 0; round < 1500; ++round) {
        const std::string& record = records[round % 2];
        rh::JsonParser practised(20);
        REQUIRE(practised.parse_copy(record) != nullptr);
        // Each record teaches the skeleton which scalars vary, and so changes how the next is read.
        for (int turn = 0; turn < 6; ++turn) {
            std::string changed = record;
            for (auto edits = random() % 3; edits > 0; --edits) {
                const std::size_t at = random() % changed.size();
                const std::size_t cut = random() % 3;
                changed.replace(at, cut, pieces[random() % std::size(pieces)]);
            }
            rh::JsonParser fresh(20);
            const std::string expected = spelt_out(fresh.parse_copy(changed));
            accepted += expected != "refused" && changed != record ? 1 : 0;
            for (int again = 0; again < 2; ++again)
                REQUIRE_MESSAGE(spelt_out(practised.parse_copy(changed)) == expected, changed);
        }
    }
    CHECK(accepted > 300);
}

TEST_CASE("a control character is no white space") {
    for (const char* record : {"{\"a\":0\x01,\"b\":1}", "{\"a\":null\x1F}", "{\"a\":\"x\"\x01}", "{\"a\":1}\x01"})
        CHECK_MESSAGE(rh::JsonParser(20).parse_copy(record) == nullptr, record);
}
