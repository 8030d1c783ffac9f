#ifdef ROWHOOK_WITH_KAFKA

#include <sys/socket.h>

#include "proxied.hpp"
#include "sources/kafka/cluster.hpp"
#include "steps.hpp"

using harness::eventually;

namespace {

struct ProxiedBroker : DaemonProject {
    ProxiedBroker() : proxy(std::stoi(cluster.brokers().substr(cluster.brokers().rfind(':') + 1))) {
        cluster.create("shop", 1);
        send(1);
    }

    void set_up(const std::string& source_keys, const std::string& keys = "") const {
        configure(
            fmt::format("{}\nsource: {{type: kafka, brokers: ['{}'], topics: [shop], options: {{session.timeout.ms: "
                        "3000, heartbeat.interval.ms: 200}}{}}}\n{}",
                        tables(), proxy.before(cluster.brokers()), source_keys, keys));
    }

    void send(int id) {
        cluster.send("shop", 0, row(id));
        cluster.flush();
    }

    kafka_test::Cluster cluster;
    Proxy proxy;
};

std::string field(int number, int bytes) {
    std::string out;
    while (bytes-- > 0) out += static_cast<char>(number >> (8 * bytes));
    return out;
}

/// The mock cluster knows no SASL. This speaks it up to one request, where it hangs up, and refuses every password.
class SaslBroker {
public:
    static constexpr int api_versions = 18;
    static constexpr int handshake = 17;
    static constexpr int authenticate = 36;

    explicit SaslBroker(int hangs_up_at)
        : hangs_up_at_(hangs_up_at), listener_(listen_on_loopback(port_)), thread_([this] { run(); }) {}
    ~SaslBroker() {
        is_closing_ = true;
        thread_.join();
    }

    [[nodiscard]] int port() const { return port_; }
    [[nodiscard]] int hang_ups() const { return hang_ups_; }

private:
    void run() {
        while (!is_closing_) {
            if (!listener_.is_readable(std::chrono::milliseconds(20))) continue;
            const rh::Descriptor client(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
            while (client.is_readable(std::chrono::seconds(1)) && answer(client)) continue;
        }
    }

    bool answer(const rh::Descriptor& client) {
        std::string request(4096, '\0');
        if (recv(client.get(), request.data(), request.size(), 0) < 12) return false;
        const int key = request[5];
        if (key == hangs_up_at_) {
            ++hang_ups_;
            return false;
        }
        std::string body = request.substr(8, 4);
        if (key == api_versions && request[7] != 0) {
            constexpr int unsupported_version = 35;
            body += field(unsupported_version, 2) + field(0, 4);
        } else if (key == api_versions) {
            body += field(0, 2) + field(3, 4);
            for (const int known : {handshake, api_versions, authenticate})
                body += field(known, 2) + field(0, 2) + field(known == handshake ? 1 : 0, 2);
        } else if (key == handshake) {
            body += field(0, 2) + field(1, 4) + field(5, 2) + "PLAIN";
        } else {
            constexpr int authentication_failed = 58;
            body += field(authentication_failed, 2) + field(14, 2) + "wrong password" + field(0, 4);
        }
        body.insert(0, field(static_cast<int>(body.size()), 4));
        return ::send(client.get(), body.data(), body.size(), MSG_NOSIGNAL) > 0;
    }

    const int hangs_up_at_;
    int port_ = 0;
    const rh::Descriptor listener_;
    std::atomic<int> hang_ups_ = 0;
    std::atomic<bool> is_closing_ = false;
    std::thread thread_;
};

}  // namespace

TEST_CASE_FIXTURE(DaemonProject, "a broker that drops during SASL is tried again, and a wrong password is not") {
    const auto use = [&](const SaslBroker& broker) {
        configure(
            fmt::format("{}\nsource: {{type: kafka, brokers: ['127.0.0.1:{}'], topics: [shop], peer_timeout: 1s, "
                        "options: {{security.protocol: sasl_plaintext, sasl.mechanism: PLAIN, sasl.username: me, "
                        "sasl.password: word}}}}",
                        tables(), broker.port()));
    };
    for (const int request : {SaslBroker::handshake, SaslBroker::authenticate}) {
        const SaslBroker broker(request);
        use(broker);
        launch();
        CHECK(logs("RHCONN"));
        CHECK(is_in_state("waiting"));
        CHECK(broker.hang_ups() > 0);
        stop();
    }
    const SaslBroker broker(-1);
    use(broker);
    const harness::Finished refused = rowhook("daemon CONFIG");
    CHECK_STATUS(refused, 12);
    CHECK_CONTAINS(refused.err, "check the `sasl.*` settings");
}

TEST_CASE_FIXTURE(ProxiedBroker, "a cut at any step of a run from a broker is healed") {
    set_up("");
    int rows = 1;
    cut_at_steps(4, [&](int step) {
        send(++rows);
        const int before = proxy.steps();
        proxy.cut_at(step == 0 ? 0 : before + step);
        CHECK_STATUS(run(), 0);
        CHECK(query("SELECT count(*) FROM t") == std::to_string(rows));
        return proxy.steps() - before;
    });
}

TEST_CASE_FIXTURE(ProxiedBroker, "a broker that falls silent is noticed, and does not hold up SIGTERM") {
    set_up(", peer_timeout: 2s");
    launch();
    REQUIRE(has_rows("1:1"));
    REQUIRE(shows(R"(lag_seconds{subscription="shop"} 0)"));
    proxy.set_mute(true);
    proxy.lose(Proxy::Loss::ServerSide);
    CHECK(is_in_state("waiting"));
    CHECK(metric(R"(lag_seconds{subscription="shop"})") > 0);
    proxy.set_mute(false);
    send(2);
    CHECK(has_rows("1:1 2:1"));
    CHECK(eventually([&] { return ask("/healthz").body == "ok\nshop: streaming\n"; }));

    proxy.set_mute(true);
    proxy.lose(Proxy::Loss::ServerSide);
    CHECK(seconds_for([&] { stop(); }) < 10);
}

#endif
