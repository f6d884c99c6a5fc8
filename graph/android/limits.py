"""What one APK or bundle may cost. `docs/android.md` states these."""

MB = 2**20

SECONDS = 30
APK_BYTES = 1024 * MB
SPARE_BYTES = 768 * MB  # memory, beside twice the size of the APK
BUNDLE_PARTS = 500
BUNDLE_EXPANSION = 50  # APKs are packed already
PERMISSIONS = 3_000  # Android's own settings app asks for a few hundred
