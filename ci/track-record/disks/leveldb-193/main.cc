#include <iostream>
#include <leveldb/db.h>

int main(int, char **argv) {
  const int keys = 5;
  leveldb::Options options;
  options.create_if_missing = true;
  options.write_buffer_size = 64 << 10; // so that it soon begins a second log
  leveldb::DB *db;
  if (leveldb::Status status = leveldb::DB::Open(options, "db", &db); !status.ok()) {
    std::cerr << status.ToString() << "\n";
    return 1;
  }
  int missing = 0;
  for (int key = 1; key <= keys; key++) {
    std::string value(20 << 10, 'x');
    if (std::string(argv[1]) == "put") {
      if (!db->Put({}, std::to_string(key), value).ok()) return 1;
    } else if (!db->Get({}, std::to_string(key), &value).ok()) {
      missing = key;
    } else if (missing) {
      std::cerr << "key " << key << " is there, and key " << missing << " is not\n";
      return 1;
    }
  }
  delete db;
}
