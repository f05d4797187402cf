/* Call-heavy code that can also be built with --coverage: a tree of small functions, evaluated often. */
#include <stdio.h>

typedef struct Node {
    unsigned (*evaluate)(const struct Node *node, unsigned x);
    const struct Node *left, *right;
} Node;

static unsigned leaf(const Node *node, unsigned x)
{
    (void)node;
    return x * 2654435761U;
}

static unsigned sum(const Node *node, unsigned x)
{
    return node->left->evaluate(node->left, x) + node->right->evaluate(node->right, x + 1);
}

static unsigned larger(const Node *node, unsigned x)
{
    unsigned left = node->left->evaluate(node->left, x);
    unsigned right = node->right->evaluate(node->right, x ^ 5);
    return left > right ? left : right;
}

int main(void)
{
    enum { COUNT = 255, ROUNDS = 1500000 };
    static Node tree[COUNT];
    for (int i = 0; i < COUNT; i++)
        tree[i] = i < COUNT / 2 ? (Node){i % 3 ? sum : larger, &tree[2 * i + 1], &tree[2 * i + 2]}
                                : (Node){leaf, NULL, NULL};
    unsigned total = 0;
    for (unsigned x = 0; x < ROUNDS; x++)
        total += tree[0].evaluate(tree, x);
    return printf("%u\n", total) < 0;
}
