#pragma once

#include <array>
#include <memory>

#include "clients/postgres/connection.hpp"

namespace rh::postgres {

/// Asks the server to give up what a connection is running. Once it is made, any thread may use it.
class Canceller {
public:
    explicit Canceller(const Connection& connection) : request_(PQgetCancel(connection.handle()), PQfreeCancel) {}

    /// It can fail or come too late, and tells of neither.
    void cancel() const {
        std::array<char, 256> complaint{};
        if (request_) PQcancel(request_.get(), complaint.data(), complaint.size());
    }

private:
    std::unique_ptr<PGcancel, void (*)(PGcancel*)> request_;
};

}  // namespace rh::postgres
