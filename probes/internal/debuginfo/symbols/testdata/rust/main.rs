// Specs find the lines here by their comments.
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::Mutex;

static STATE: AtomicUsize = AtomicUsize::new(0);

struct Shelf<T> {
    items: Mutex<Vec<T>>,
}

impl<T> Shelf<T> {
    #[inline(never)]
    fn put(&self, item: T) {
        let mut items = self.items.lock().unwrap(); // lock
        items.push(item); // put
    }
}

fn main() {
    Shelf { items: Mutex::default() }.put(1);
    Shelf { items: Mutex::default() }.put("one");
    let worker = std::thread::spawn(|| {
        println!("working");
        STATE.fetch_add(3, Ordering::SeqCst); // closure
    });
    worker.join().unwrap(); // join
}
