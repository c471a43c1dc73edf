#include "MxBase/Core/Url.h"

#include <gtest/gtest.h>

#include <random>

namespace MxBase {
namespace {

TEST(Url, ReadsCredentialsAsPeopleTypeThem) {
  struct Case {
    const char* text;
    const char* password;
    const char* host;
    const char* path;
  };
  for (const Case& c :
       {Case{"rtsp://cam/main", "", "cam", "/main"},
        {"RTSP://admin:p@ss#1/?@cam:554/main?a=1", "p@ss#1/?", "cam:554", "/main?a=1"},
        {"rtsp://admin:p%40ss%@cam", "p@ss%", "cam", "/"},
        {"rtsp://admin:1234@cam/main", "1234", "cam", "/main"},
        {"rtsp://admin:1234#x@cam", "1234#x", "cam", "/"},
        {"http://user:pw@nvr/hook?to=me@example.com", "pw", "nvr", "/hook?to=me@example.com"},
        {"rtsp://admin:p@ss@cam/{source}", "p@ss", "cam", "/{source}"},
        {"rtsp://admin:se/cr?et@cam/a b", "se/cr?et", "cam", "/a b"},
        {"rtsp://cam:99999/main", "", "", ""},
        {"rtsp:///main", "", "", ""},
        {"http://admin:pw@cam.local/video?to=me@home.local", "pw", "cam.local", "/video?to=me@home.local"},
        {"rtsp://admin:pw@cam:554/a@b", "pw", "cam:554", "/a@b"},
        {"http://cam:8080/a@b", "", "cam:8080", "/a@b"},
        {"http://[::1]:80/a@b", "", "[::1]:80", "/a@b"}}) {
    const Url url = Url::Parse(c.text);
    EXPECT_EQ(url.password, c.password) << c.text;
    EXPECT_EQ(url.host, c.host) << c.text;
    EXPECT_EQ(url.path, c.path) << c.text;
  }
}

TEST(Url, AnyPasswordSurvivesTheTripAndIsHidden) {
  std::mt19937 random(4);
  for (int round = 0; round < 2000; ++round) {
    Url url{"rtsp", "admin", "", "cam:554", "/main"};
    for (size_t length = 1 + random() % 12; length > 0; --length) url.password += static_cast<char>(1 + random() % 255);
    ASSERT_EQ(Url::Parse(url.ToString()).password, url.password);
    ASSERT_EQ(WithoutPasswords("at '" + url.ToString() + "': no"), "at 'rtsp://admin:***@cam:554/main': no");
  }
}

TEST(Url, CredentialsGetFewerEscapesThanOtherText) {
  EXPECT_EQ(PercentEncoded("a-1 /!é"), "a-1%20%2F%21%C3%A9");
  EXPECT_EQ(PercentEncoded("a/b c", "/"), "a/b%20c");
  EXPECT_EQ((Url{"rtsp", "a:b", "a-1 /!é"}).EscapedCredentials(), "a%3Ab:a-1%20%2F!é");
}

TEST(Url, HidesPasswordsInQueriesAndPaths) {
  EXPECT_EQ(WithoutPasswords("http://cam/video?user=a&pwd=it's, ok"), "http://cam/video?***, ok");
  EXPECT_EQ(WithoutPasswords("rtsp://cam/user=a_Password=secret_channel=1"), "rtsp://cam/user=a_Password=***");
  EXPECT_EQ(WithoutPasswords("no stream 'door?pass=secret'. Why?"), "no stream 'door?pass=*** Why?");
  EXPECT_EQ(WithoutPasswords("rtsp://a:se cret@cam/main"), "rtsp://a:***@cam/main");
}

}  // namespace
}  // namespace MxBase
