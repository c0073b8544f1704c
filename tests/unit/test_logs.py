import re
import subprocess
import sys

LOG_A_LINE = """
import structlog
from crook.ops.logs import configure_logs
configure_logs("text")
structlog.get_logger().info("started")
"""


def test_a_line_that_goes_to_a_file_has_its_date():
    done = subprocess.run([sys.executable, "-Pc", LOG_A_LINE], capture_output=True, text=True)
    assert re.match(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d .*started", done.stderr), done.stderr
