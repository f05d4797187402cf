/* Call-heavy real code: SQLite, linked into the program. */
#include <sqlite3.h>
#include <stddef.h>

int main(void)
{
    static const char work[] =
        "CREATE TABLE t (n INTEGER PRIMARY KEY, text TEXT);"
        "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 400000)"
        "  INSERT INTO t SELECT n, printf('%x', n * 2654435761 % 1000003) FROM c;"
        "CREATE INDEX by_text ON t (text);"
        "SELECT count(*) FROM t a JOIN t b ON a.text = b.text;"
        "SELECT substr(text, 1, 3), avg(n) FROM t WHERE text LIKE '%a%' GROUP BY 1 ORDER BY 2;";
    sqlite3 *database = NULL;
    return sqlite3_open(":memory:", &database) || sqlite3_exec(database, work, NULL, NULL, NULL) ||
           sqlite3_close(database);
}
