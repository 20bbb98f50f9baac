"""The flags that look at a run before it is paid for."""

from pydantic import Field

from kairos.settings import Settings


class Preview(Settings):
    flag_heading = "Planning"

    dry_run: bool = Field(False, description="Show a prompt, the cost, the time and what the run can detect, and stop.")
    pilot: int | None = Field(
        None, ge=10, le=10_000, description="As --dry-run, but measured on this many real questions, such as 40."
    )
    detect: float = Field(5, ge=0.1, le=100, description="Say how many questions a difference of so many points needs.")
    right_share: float = Field(
        70, ge=1, le=99, description="The share of right beliefs to assume without a pilot, in %."
    )

    @property
    def wanted(self) -> bool:
        return self.dry_run or self.pilot is not None
