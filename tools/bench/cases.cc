// One GoogleTest case of 25 microseconds for each of the bodies that the benchmark generates.
#include <chrono>
#include <gtest/gtest.h>
#include <string>

using Body = int (*)();
extern "C" const Body bodies[];

namespace
{

class Case : public testing::Test
{
  public:
    explicit Case(Body body) : body(body)
    {
    }

    void TestBody() override
    {
        auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(25);
        int first = body();
        while (std::chrono::steady_clock::now() < end) {
        }
        EXPECT_EQ(body(), first);
    }

  private:
    Body body;
};

} // namespace

int main(int count, char **arguments)
{
    testing::InitGoogleTest(&count, arguments);
    for (int i = 0; bodies[i]; i++)
        testing::RegisterTest(("Suite" + std::to_string(i / 100)).c_str(), ("Case" + std::to_string(i)).c_str(),
                              nullptr, nullptr, __FILE__, __LINE__, [i] { return new Case(bodies[i]); });
    return RUN_ALL_TESTS();
}
