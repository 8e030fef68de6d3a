// Package headstart opens DuckDB, which takes as long as initialising all the other packages.
// It imports next to nothing, so that a program can have both happen at once.
package headstart

/*
#include <stddef.h>

// Package duck links the library.
int duckdb_create_config(void **config);
int duckdb_set_config(void *config, const char *name, const char *value);
void duckdb_destroy_config(void **config);
int duckdb_open_ext(const char *path, void **database, void *config, char **problem);

static void *open_database(char **problem) {
	void *config, *database = NULL;
	// A query runs on its caller's thread, which keeps rows in order. Penstock supplies the parallelism.
	if (!duckdb_create_config(&config) && !duckdb_set_config(config, "threads", "1") &&
		!duckdb_set_config(config, "autoload_known_extensions", "false") &&
		!duckdb_set_config(config, "autoinstall_known_extensions", "false")) {
		duckdb_open_ext(":memory:", &database, config, problem);
	}
	duckdb_destroy_config(&config);
	return database;
}
*/
import "C"

import (
	"errors"
	"sync"
	"unsafe"
)

// Open returns a new duckdb_database in memory.
func Open() (unsafe.Pointer, error) {
	var problem *C.char
	if database := C.open_database(&problem); database != nil { //nolint:gocritic // it reads the code that cgo makes
		return database, nil
	} else if problem == nil {
		return nil, errors.New("out of memory")
	}
	return nil, errors.New(C.GoString(problem))
}

// First is the database that the process opens first, and never closes.
var First = sync.OnceValues(Open)
