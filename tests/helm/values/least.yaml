blobs: {url: "https://s3.example/memhouse/blobs"}
model: {provider: local}
