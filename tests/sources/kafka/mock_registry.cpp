#include "mock_registry.hpp"

#include <doctest/doctest.h>
#include <httplib.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <chrono>

#include "harness/process.hpp"
#include "support/codec.hpp"
#include "support/json_writer.hpp"

namespace kafka_test {
namespace {

void write_certificate(const std::string& path, const std::string& key_path) {
    EVP_PKEY* const key = EVP_EC_gen("P-256");
    X509* const certificate = X509_new();
    X509_set_version(certificate, X509_VERSION_3);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    X509_NAME* const name = X509_get_subject_name(certificate);
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>("registry"), -1, -1, 0);
    X509_set_issuer_name(certificate, name);
    X509_EXTENSION* const address = X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, "IP:127.0.0.1");
    X509_add_ext(certificate, address, -1);
    X509_EXTENSION_free(address);
    X509_set_pubkey(certificate, key);
    REQUIRE(X509_sign(certificate, key, EVP_sha256()) > 0);

    BIO* file = BIO_new_file(path.c_str(), "w");
    PEM_write_bio_X509(file, certificate);
    BIO_free(file);
    file = BIO_new_file(key_path.c_str(), "w");
    PEM_write_bio_PrivateKey(file, key, nullptr, nullptr, 0, nullptr, nullptr);
    BIO_free(file);
    X509_free(certificate);
    EVP_PKEY_free(key);
}

}  // namespace

MockRegistry::MockRegistry(Tls tls) : tls_(tls) {
    if (tls != Tls::Off) write_certificate(certificate(), key());
    set_up(true);
}

MockRegistry::~MockRegistry() {
    set_up(false);
}

void MockRegistry::serve(const std::string& path, const std::string& schema, const std::string& more) {
    const std::lock_guard lock(mutex_);
    answers_[path] = R"({"schema":)" + rh::json_string(schema) + more + "}";
}

void MockRegistry::add(int id, const std::string& schema, const std::string& more) {
    serve("/api/schemas/ids/" + std::to_string(id), schema, more);
}

void MockRegistry::add_version(const std::string& subject, int version, const std::string& schema,
                               const std::string& more) {
    serve("/api/subjects/" + subject + "/versions/" + std::to_string(version), schema, more);
}

void MockRegistry::set_up(bool is_up) {
    if (server_) {
        server_->stop();
        listener_.join();
        server_.reset();
    }
    if (!is_up) return;
    const std::string own = certificate();
    server_ = tls_ == Tls::Off ? std::make_unique<httplib::Server>()
                               : std::make_unique<httplib::SSLServer>(own.c_str(), key().c_str(),
                                                                      tls_ == Tls::On ? nullptr : own.c_str());
    server_->Get(".*", [this](const httplib::Request& request, httplib::Response& response) {
        ++requests;
        if (stalls) {
            return response.set_chunked_content_provider("application/json", [](std::size_t, httplib::DataSink& sink) {
                std::this_thread::sleep_for(std::chrono::milliseconds(100));
                return sink.write(" ", 1);
            });
        }
        const std::lock_guard lock(mutex_);
        const auto found = answers_.find(request.path);
        const std::string login = request.get_header_value("Authorization");
        const bool may_read = login == "Basic " + rh::to_base64(std::string("reader:") + password);
        response.status = forced_status != 0        ? forced_status.load()
                          : !may_read               ? 401
                          : found == answers_.end() ? 404
                                                    : 200;
        // A careless proxy's error page.
        const std::string echo = R"({"message":)" + rh::json_string(login + password) + "}";
        response.set_content(response.status == 200 && forced_status == 0 ? found->second : echo,
                             "application/vnd.schemaregistry.v1+json");
    });
    if (port_ == 0) {
        port_ = server_->bind_to_any_port("127.0.0.1");
    } else {
        REQUIRE(server_->bind_to_port("127.0.0.1", port_));
    }
    listener_ = std::thread([this] { server_->listen_after_bind(); });
    REQUIRE(harness::eventually([&] { return server_->is_running(); }));
}

std::string MockRegistry::url(const std::string& host) const {
    return (tls_ == Tls::Off ? "http://" : "https://") + host + ":" + std::to_string(port_) + "/api/";
}

}  // namespace kafka_test
