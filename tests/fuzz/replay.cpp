// Stands in for libFuzzer: gives the target each file that is named.
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

int main(int count, char** arguments) {
    for (int index = 1; index < count; ++index) {
        std::fprintf(stderr, "%s\n", arguments[index]);
        std::ifstream file(arguments[index], std::ios::binary);
        if (!file) return 1;
        const std::vector<std::uint8_t> input(std::istreambuf_iterator<char>(file), {});
        LLVMFuzzerTestOneInput(input.data(), input.size());
    }
    return count > 1 ? 0 : 1;
}
