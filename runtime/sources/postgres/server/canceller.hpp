#pragma once

#include <array>
#include <chrono>
#include <memory>

#include "clients/common/abandonable.hpp"
#include "clients/postgres/connection.hpp"

namespace rh::postgres {

/// Asks the server to give up what a connection is running. Once it is made, any thread may use it.
class Canceller {
public:
    explicit Canceller(const Connection& connection) : request_(PQgetCancel(connection.handle()), PQfreeCancel) {}

    /// It can fail or come too late, and tells of neither.
    void cancel() const {
        if (!request_) return;
        // The library waits for the server without a limit.
        clients::call_abandonably(
            [request = request_] {
                std::array<char, 256> complaint{};
                return PQcancel(request.get(), complaint.data(), complaint.size());
            },
            std::chrono::seconds(2));
    }

private:
    std::shared_ptr<PGcancel> request_;
};

}  // namespace rh::postgres
