/* hashes FILE: prints the hash and name of each function, and the module-wide hash. */
#include <stdio.h>

#include "core/image/hash.h"

int main(int count, char **arguments)
{
    g_autoptr(Image) image = count == 2 ? image_open(arguments[1], NULL) : NULL;
    if (!image || !image->has_functions)
        return 2;
    image_link(image, "/");
    printf("%016lx module\n", hash_module(image, true).low);
    for (uint32_t i = 0; i < image->code_count; i++)
        if (image_atom(image, i)->kind == ATOM_FUNCTION)
            printf("%016lx %s\n", hash_atom(image, i, HASH_EXACT).low, image_atom(image, i)->name);
    return 0;
}
