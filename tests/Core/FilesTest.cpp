#include <gtest/gtest.h>
#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

#include "MxBase/Core/Files.h"

namespace MxBase {
namespace {

TEST(Files, TheHomeFolderIsFoundWithAndWithoutItsVariable) {
  const passwd* user = getpwuid(getuid());
  if (user == nullptr) GTEST_SKIP() << "this user has no account";
  const std::filesystem::path ofAccount = user->pw_dir;
  const std::string before = ResolvePath("", "~/").string();
  setenv("HOME", "/elsewhere", 1);
  EXPECT_EQ(ResolvePath("base", "~/a"), "/elsewhere/a");
  unsetenv("HOME");
  EXPECT_EQ(ResolvePath("base", "~/a"), ofAccount / "a");
  setenv("HOME", before.c_str(), 1);
}

}  // namespace
}  // namespace MxBase
