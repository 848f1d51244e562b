-- A small made-up shop, for SQLite. It makes shop.db, which `tributary init --sample` writes.
BEGIN;

CREATE TABLE customers (
  id INTEGER PRIMARY KEY,
  email VARCHAR(120) NOT NULL UNIQUE,
  full_name VARCHAR(80) NOT NULL,
  country_code CHAR(2) NOT NULL,
  signed_up_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE categories (
  id INTEGER PRIMARY KEY,
  name VARCHAR(40) NOT NULL UNIQUE,
  parent_id INTEGER REFERENCES categories
);

CREATE TABLE products (
  id INTEGER PRIMARY KEY,
  sku VARCHAR(12) NOT NULL UNIQUE,
  name VARCHAR(80) NOT NULL,
  category_id INTEGER NOT NULL REFERENCES categories,
  price DECIMAL(8,2) NOT NULL,
  discontinued BOOLEAN NOT NULL DEFAULT 0
);

CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  customer_id INTEGER NOT NULL REFERENCES customers,
  status VARCHAR(12) NOT NULL DEFAULT 'placed',
  placed_at TIMESTAMP NOT NULL,
  total DECIMAL(10,2) NOT NULL DEFAULT 0
);

CREATE TABLE order_items (
  order_id INTEGER NOT NULL REFERENCES orders,
  line_number INTEGER NOT NULL,
  product_id INTEGER NOT NULL REFERENCES products,
  quantity INTEGER NOT NULL,
  unit_price DECIMAL(8,2) NOT NULL,
  PRIMARY KEY (order_id, line_number)
);

CREATE TABLE returns (
  id INTEGER PRIMARY KEY,
  order_id INTEGER NOT NULL,
  line_number INTEGER NOT NULL,
  reason TEXT,
  returned_on DATE NOT NULL,
  FOREIGN KEY (order_id, line_number) REFERENCES order_items
);

-- As in many real schemas, this table declares no foreign keys.
CREATE TABLE reviews (
  id INTEGER PRIMARY KEY,
  product_id INTEGER NOT NULL,
  customer_id INTEGER NOT NULL,
  stars INTEGER NOT NULL,
  body TEXT
);

CREATE VIEW customer_revenue AS
SELECT c.id AS customer_id, c.full_name, count(*) AS order_count, sum(o.total) AS revenue
FROM customers c JOIN orders o ON o.customer_id = c.id
GROUP BY c.id;

CREATE TEMP TABLE numbers AS
WITH RECURSIVE counted (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < 200)
SELECT n FROM counted;

INSERT INTO customers
SELECT n, 'customer' || n || '@example.com', 'Customer ' || n, substr('DEFRGBJPUS', n * n % 5 * 2 + 1, 2),
       datetime('2025-01-01', (n * 71) || ' hours')
FROM numbers WHERE n <= 60;

INSERT INTO categories VALUES
  (1, 'Kitchen', NULL), (2, 'Garden', NULL), (3, 'Pans', 1), (4, 'Knives', 1), (5, 'Seeds', 2), (6, 'Tools', 2);

INSERT INTO products
SELECT n, printf('SKU-%04d', n * 37), c.name || ' no. ' || n, c.id, 4.5 + n * 13 % 60, n % 11 = 0
FROM numbers JOIN categories c ON c.id = n % 4 + 3 WHERE n <= 32;

INSERT INTO orders (id, customer_id, status, placed_at)
SELECT 1000 + n, n * n % 59 + 1, CASE WHEN n > 185 THEN 'placed' WHEN n % 17 = 0 THEN 'cancelled' ELSE 'delivered' END,
       datetime('2025-07-01', (n * 19) || ' hours')
FROM numbers;

INSERT INTO order_items
SELECT o.id, n, p.id, (o.id + n) % 3 + 1, p.price
FROM orders o JOIN numbers ON n <= o.id % 3 + 1 JOIN products p ON p.id = (o.id * 7 + n * 5) % 32 + 1;

UPDATE orders SET total = (SELECT sum(quantity * unit_price) FROM order_items WHERE order_id = orders.id);

INSERT INTO returns (order_id, line_number, reason, returned_on)
SELECT id, 1, CASE id % 3 WHEN 0 THEN 'damaged' WHEN 1 THEN 'wrong size' END, date(placed_at, '9 days')
FROM orders WHERE status = 'delivered' AND id % 13 = 0;

INSERT INTO reviews (product_id, customer_id, stars, body)
SELECT i.product_id, o.customer_id, 5 - o.id * o.id % 7 % 4, CASE WHEN o.id % 2 THEN 'Does what it says.' END
FROM orders o JOIN order_items i ON i.order_id = o.id AND i.line_number = 1 WHERE o.id % 5 = 0;

ANALYZE main;
COMMIT;
