/* dumped_paths FOLDER: prints each path that the dumps in a folder name, as it was recorded. */
#include <stdio.h>

#include "analyzer/recording.h"

int main(int count, char **arguments)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new_with_free_func((GDestroyNotify)recording_free);
    if (count != 2 || !recordings_find(arguments[1], recordings, NULL))
        return 2;
    EACH_POINTER (Recording, recording, recordings) {
        recording_read(recording);
        EACH_POINTER (const Process, process, recording->processes)
            EACH_POINTER (const Event, event, process->events)
                if (event->path)
                    puts(event->path);
    }
    return 0;
}
