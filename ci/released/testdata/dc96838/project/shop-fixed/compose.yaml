services:
  app:
    image: python:3-slim
    command: python3 -S /shop/app.py db
    volumes: ["./app.py:/shop/app.py:ro"]
    environment: {DB_PASSWORD: not-to-be-stored}
    depends_on: [db]
  db:
    image: python:3-slim
    command: python3 -S /shop/db.py
    volumes: ["./db.py:/shop/db.py:ro"]
    expose: ["6000"]
