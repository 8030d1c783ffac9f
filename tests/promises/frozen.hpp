#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "harness/check.hpp"
#include "harness/project.hpp"

/// A copy of a frozen version's folder, to work in.
struct Frozen : harness::Project {
    explicit Frozen(const std::string& its_version) : version(its_version) {
        std::filesystem::copy(source_folder(), folder(), std::filesystem::copy_options::recursive);
        if (version != "1") return;
        for (const char* file : {"exits.yaml", "stored.yaml"}) write(file, with_error_keys(read(file)));
    }

    /// The upgrade step that the changelog gives for version 1, on each subscription that lacks it.
    static std::string with_error_keys(std::string text) {
        const std::string start = "\n  - name: ";
        for (std::size_t at = text.find(start); at != std::string::npos; at = text.find(start, at + 1)) {
            if (text.find("error_key:", at) >= text.find(start, at + 1))
                text.insert(text.find('\n', at + 1), "\n    error_key: none");
        }
        return text;
    }

    [[nodiscard]] std::string source_folder() const { return harness::source_path("tests/promises/frozen/" + version); }
    /// Where its exits are, built from the `frozen` headers or from those of `today`.
    [[nodiscard]] std::string built(const std::string& headers) const {
        return harness::build_path("test-exits/promises/" + version + "/" + headers);
    }

    std::string version;
};

inline void for_each_version(const std::function<void(const std::string&)>& body) {
    int versions = 0;
    for (const auto& entry : std::filesystem::directory_iterator(harness::source_path("tests/promises/frozen"))) {
        if (!entry.is_directory()) continue;
        const std::string version = entry.path().filename();
        CAPTURE(version);
        body(version);
        ++versions;
    }
    CHECK(versions > 0);
}
