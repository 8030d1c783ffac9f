#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "harness/files.hpp"

namespace httplib {
class Server;
}

namespace kafka_test {

/// The reading half of Confluent's REST interface, on loopback under the path `/api`. It wants a login.
class MockRegistry {
public:
    enum class Tls { Off, On, WantsCertificate };
    static constexpr const char* password = "op3n s3same";

    explicit MockRegistry(Tls tls = Tls::Off);
    ~MockRegistry();

    /// `more` are other members of the answer, each after a comma.
    void add(int id, const std::string& schema, const std::string& more = "");
    void add_version(const std::string& subject, int version, const std::string& schema, const std::string& more = "");
    /// It comes back on the same port.
    void set_up(bool is_up);

    [[nodiscard]] std::string url(const std::string& host = "127.0.0.1") const;
    /// Self-signed, for 127.0.0.1. It also serves as the client's.
    [[nodiscard]] std::string certificate() const { return folder_.path("certificate.pem"); }
    [[nodiscard]] std::string key() const { return folder_.path("key.pem"); }

    std::atomic<int> forced_status = 0;
    std::atomic<bool> stalls = false;  ///< It sends a blank now and then, so no timeout of a read ends the wait.
    std::atomic<int> requests = 0;

private:
    void serve(const std::string& path, const std::string& schema, const std::string& more);

    Tls tls_;
    harness::Scratch folder_;
    std::mutex mutex_;
    std::map<std::string, std::string> answers_;
    int port_ = 0;
    std::unique_ptr<httplib::Server> server_;
    std::thread listener_;
};

}  // namespace kafka_test
