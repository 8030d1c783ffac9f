#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "exit/descriptor.hpp"

namespace rh::cases {

/// Keeps a copy of all that this process and its children print, which goes on to standard error meanwhile.
class OutputCopy {
public:
    OutputCopy();
    ~OutputCopy() { restore(); }

    /// Ends the copying. The children that were started meanwhile must have ended.
    std::string finish();

private:
    using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

    void restore();

    File copy_;
    File tee_;
    exits::Descriptor out_;
    exits::Descriptor err_;
};

}  // namespace rh::cases
