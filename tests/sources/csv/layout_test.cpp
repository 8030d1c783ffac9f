#include <zlib.h>

#include <random>

#include "formats/stored_change.hpp"
#include "refreshed.hpp"

namespace {

const std::vector<std::string> people = {"id bigint", "name text", "unit_price decimal(8,2)"};

std::string utf16(std::string_view latin1, bool big) {
    std::string text;
    for (const char c : latin1) text += big ? std::string{'\0', c} : std::string{c, '\0'};
    return text;
}

std::string gzipped(const std::string& text) {
    const harness::Scratch scratch;
    gzFile file = gzopen(scratch.path("t.gz").c_str(), "wb");
    gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
    gzclose(file);
    return scratch.read("t.gz");
}

}  // namespace

TEST_CASE("a file gives the same rows however it was saved") {
    const std::string clean = "id,name,unit_price\n1,Zoë,1.50\n2,\"a,b\",\n";
    const std::string latin1 = "id\tname\tunit_price\r\n1\tZo\xEB\t1.5\r\n2\ta,b\t\r\n";
    for (const std::string& content : std::vector<std::string>{
             clean,
             gzipped(clean),
             "\xEF\xBB\xBF" + clean + "\x1A",
             "\xFF\xFE" + utf16(latin1, false),
             "\xFE\xFF" + utf16(latin1, true),
             "id;name;unit_price\r1;Zoë;1,50\r2;a,b;\r",
             "id|name|unit_price\r\r\n1|Zoë|1.50\r\r\n2|a,b|",
             "sep=:\nid:name:unit_price\n1:Zoë:1.50\n2:a,b:\n",
             "Prices of 5\" nails,,\nExported,2024-01-01,\nname\n\n" + clean,
             "\n,,\nid,name,unit_price\n\n1,Zoë,1.50\n,,\n  \n2,\"a,b\",\n,,,,\n\n",
             "id,name,unit_price,,\n1,Zoë,1.50,,\n2,\"a,b\",,,\n",
             "id,name,unit_price\n1,Zoë,1.50,\n2,\"a,b\",,\n",
             "id,name,unit_price,\n1,Zoë,1.50\n2,\"a,b\",\n",
             " Unit Price ,,ID,Name \n 1.50 ,,1,Zoë\n,,2,\"a,b\"\n",
             "id, name, unit_price\n1, Zoë, 1.50\n2, \"a,b\", \n",
             "\"id\",\"name\",\"unit_price\"\n\"1\",\"Zoë\",\"1.50\"\n\"2\",\"a,b\",\"\"\n",
         }) {
        INFO(content);
        CHECK(read_csv(people, content).rows == "1|Zoë|1.50; 2|a,b|NULL");
    }
    CHECK(read_csv(people, latin1, {.encoding = "windows-1252"}).rows == "1|Zoë|1.50; 2|a,b|NULL");
}

TEST_CASE("UTF-16 needs a byte order mark or a setting, and the mark wins") {
    for (const bool big : {false, true}) {
        for (const std::string lead : {"", "\n", "\r\n"}) {
            const std::string text = utf16(lead + "id,name\n1,Zo\xEB\n", big);
            const rh::Failure failure = harness::failure_of([&] { read_csv(people, text); });
            CHECK(failure.fault != rh::Fault::Row);
            CHECK_CONTAINS(failure.place, "t.csv");
            CHECK_CONTAINS(failure.cause, "UTF-16 with no byte order mark");
            CHECK_CONTAINS(failure.advice, "`encoding`");
            CHECK(read_csv(people, text, {.encoding = big ? "UTF-16BE" : "UTF-16LE"}).rows == "1|Zoë|?");
            CHECK(read_csv(people, (big ? "\xFE\xFF" : "\xFF\xFE") + text, {.encoding = "latin1"}).rows == "1|Zoë|?");
        }
    }
}

TEST_CASE("text is kept as it is") {
    CHECK(read_csv(people, "id,name\n1,\n2,\"\"\n3, a \n4,\"x\r\n\n\"\"y\"\"\"\n5,5\" nail\n6,NULL\n").rows ==
          "1|NULL|?; 2||?; 3| a |?; 4|x\r\n\n\"y\"|?; 5|5\" nail|?; 6|NULL|?");
    CHECK(read_csv(people, "id,name\n1,\\N\n2,\"\\N\"\n", {.null_text = "\\N"}).rows == "1|NULL|?; 2|\\N|?");
    CHECK(read_csv(people, "id,name,unit_price,ssn\n1,a,1,007\n").rows == "1|a|1.00|007");
    CHECK(read_csv(people, "id,name,unit_price").count == 0);
}

TEST_CASE("a row that is out of shape is rejected alone, and a replay does not take it") {
    const std::vector<std::string> texts = {"a text", "b text", "c text"};
    for (const std::string row : {"1,2", "1,Smith, Ann,", "1,\"say \"hi\"\",3", "1,2,3\r4", "a,b,c"}) {
        const Refreshed result = read_csv(texts, "a,b,c\n\"x\ny\",y,z\n" + row + "\n7,8,9\n");
        CHECK(result.rows == "x\ny|y|z; !RHPARSE@t.csv:4; 7|8|9");
        const rh::PipelineConfig map = map_with(texts);
        rh::Catalog catalog(map, {});
        rh::Batch batch;
        rh::restore_change(result.rejections.at(0).stored, catalog, batch);
        CHECK(batch.changes.at(0).rejection != nullptr);
    }
    CHECK(read_csv(texts, "a,b,c,\n1,2,3,4\n5,6,7,\n").rows == "!RHPARSE@t.csv:2; 5|6|7");
    CHECK(read_csv(texts,
                   "\xEF\xBB\xBF"
                   "a,b,c\n1,\xEB,3\n")
              .rows == "!RHDATA@t.csv:2");
}

TEST_CASE("a file that cannot be followed stops the refresh with its place and cause") {
    const std::string header = "id,name,unit_price\n";
    const std::string packed = gzipped(header + "1,a,1\n");
    const std::vector<std::array<std::string, 3>> cases = {
        {"", "t.csv", "empty"},
        {"1,name,2\n3,b,4\n", "t.csv:1", "header"},
        {"name,unit_price\na,1\n", "t.csv:1", "key column id"},
        {"id,name,Name\n", "t.csv:1", "twice"},
        {"1,a,2\n" + header + "2,b,3\n", "t.csv:1", "above the header on line 2"},
        {header + "1,a,1\n2,\"b,2\n3,c,3\n", "t.csv:3", "not closed"},
        {header + "1,\"a,1\n2,\"b\",2\n", "t.csv:2", "not closed"},
        {header + "1,Zo\xEB,1\n", "t.csv:2", "`encoding`"},
        {header + "1," + std::string(2000, 'x') + ",1\n", "t.csv:2", "limits.record_size"},
        {"\xFF\xFE" + utf16(header + "1,a,1\n2", false) + "x", "t.csv:3", "UTF-16LE"},
        {packed.substr(0, packed.size() - 6), "t.csv", "to its end"},
        {"PK\3\4", "shop.yaml:9", "workbook"},
    };
    for (const std::array<std::string, 3>& item : cases) {
        const rh::Failure failure = harness::failure_of([&] { read_csv(people, item[0], {}, {.record_size = 1000}); });
        CHECK(failure.fault != rh::Fault::Row);
        CHECK_CONTAINS(rh::describe(failure), item[1]);
        CHECK_CONTAINS(rh::describe(failure), item[2]);
    }
    CHECK(harness::failure_of([] { read_csv({}, "id\n1\n"); }).code == "RHTYPES");
}

TEST_CASE("types can come from the target's table") {
    const harness::Scratch scratch;
    const rh::PipelineConfig map = map_with({});
    rh::Catalog catalog(map, {{.tables = {{"t", *map_with(people).tables[0].schema}}}});
    const auto rows =
        rh::open_csv_rows({.csv = scratch.write("t.csv", "UNIT_PRICE;ID;NAME\n1,5;7;a\n")}, {}, catalog, 0);
    CHECK(Refreshed(*rows).rows == "7|a|1.50");
    CHECK(rows->progress() == 1.0);
}

TEST_CASE("random rows come back the same across the edges of buffers and batches") {
    std::mt19937 random(7);
    const std::vector<std::string> pieces = {"\"", ",", "\n", "\r\n", " ", "é", "😀", "word"};
    for (const std::string line_end : {"\n", "\r\n", "\r"}) {
        std::string content = "id,name" + line_end;
        std::string expected;
        for (int id = 1; id <= 20'000; ++id) {
            expected += (id == 1 ? "" : "; ") + std::to_string(id) + "|";
            content += std::to_string(id) + ",\"";
            for (std::size_t left = id == 9000 ? 200'000 : random() % 12; left > 0; --left) {
                const std::string& piece = pieces[random() % pieces.size()];
                expected += piece;
                content += piece == "\"" ? "\"\"" : piece;
            }
            content += "\"" + line_end;
        }
        const Refreshed result = read_csv({"id bigint", "name text"}, content);
        CHECK((result.rows == expected));
        CHECK(result.is_numbered);
        CHECK(result.batches > 2);
    }
}
