"""MinIO, a server with Amazon S3's API."""

from scripts.services.packages import from_conda
from scripts.services.service import HOST, Config, Service

BUCKET, ACCESS_KEY_ID, SECRET_ACCESS_KEY = "ogham", "ogham", "only-for-tests"

ENVIRONMENT = {
    "MINIO_ROOT_USER": ACCESS_KEY_ID,
    "MINIO_ROOT_PASSWORD": SECRET_ACCESS_KEY,
    "MINIO_BROWSER": "off",
    "MINIO_UPDATE": "off",
    "MINIO_CALLHOME_ENABLE": "off",
    "MINIO_CI_CD": "on",  # Allocates less at the start, and accepts the system's own disk.
    "AWS_EC2_METADATA_DISABLED": "true",
}


class Minio(Service):
    def launch(self) -> None:
        (self.folder / "data" / BUCKET).mkdir(parents=True, exist_ok=True)
        program = from_conda("minio", "minio-server") / "minio"
        flags = ["--quiet", "--address", f"{HOST}:{self.port}", "--certs-dir", "certificates"]
        self.spawn("minio", [program, "server", *flags, "data"], ENVIRONMENT)

    def answers(self) -> bool:
        return self.http("GET", "/minio/health/cluster")[0] == 200

    def config(self, name: str) -> Config:
        return {
            "type": "s3",
            "bucket": BUCKET,
            "prefix": self.fresh_name(name),
            "region": "us-east-1",
            "endpoint": f"http://{HOST}:{self.port}",
            "access_key_id": ACCESS_KEY_ID,
            "secret_access_key": SECRET_ACCESS_KEY,
        }
