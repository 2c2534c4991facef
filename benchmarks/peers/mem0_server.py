"""Mem0 is a library, so this puts its two calls behind REST. It runs in Mem0's environment."""

import os

import uvicorn
from fastapi import FastAPI
from mem0 import Memory

store = {"connection_string": os.environ["DATABASE_URL"], "embedding_model_dims": 384}
memory = Memory.from_config(
    {
        "vector_store": {"provider": "pgvector", "config": store},
        "llm": {"provider": "openai", "config": {"model": "for-mem0"}},
    }
)
app = FastAPI()


@app.post("/memories")
def add(body: dict):
    return memory.add(**body)


@app.post("/search")
def search(body: dict):
    return memory.search(**body)


uvicorn.run(app, host="127.0.0.1", port=int(os.environ["PORT"]), access_log=False)
