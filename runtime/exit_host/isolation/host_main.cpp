#include "exit_host/isolation/isolated.hpp"

int main(int argc, char** argv) {
    return rh::exits::run_host(argc, argv);
}
