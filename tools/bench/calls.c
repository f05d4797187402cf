/* Call-heavy code that can also be built with --coverage: a tree of small functions, evaluated often. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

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

enum { COUNT = 255, MOST_THREADS = 64 };
static Node tree[COUNT];
static unsigned long rounds = 1500000;

static void *evaluate_often(void *total)
{
    unsigned own = 0;
    for (unsigned x = 0; x < rounds; x++)
        own += tree[0].evaluate(tree, x);
    *(unsigned *)total = own;
    return NULL;
}

/* calls [THREADS ROUNDS] */
int main(int count, char **arguments)
{
    unsigned long threads = count == 3 ? strtoul(arguments[1], NULL, 10) % MOST_THREADS : 1;
    rounds = count == 3 ? strtoul(arguments[2], NULL, 10) : rounds;
    for (int i = 0; i < COUNT; i++)
        tree[i] = i < COUNT / 2 ? (Node){i % 3 ? sum : larger, &tree[2 * i + 1], &tree[2 * i + 2]}
                                : (Node){leaf, NULL, NULL};
    pthread_t others[MOST_THREADS];
    unsigned totals[MOST_THREADS];
    for (unsigned long i = 1; i < threads; i++)
        pthread_create(&others[i], NULL, evaluate_often, &totals[i]);
    evaluate_often(totals);
    for (unsigned long i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
    return printf("%u\n", totals[0]) < 0;
}
