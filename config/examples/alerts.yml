# Prometheus alerts for hosts that run `frisketctl web`, scraped under the job name "frisket".
groups:
  - name: frisket
    rules:
      - alert: FrisketUnreachable
        expr: up{job="frisket"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer: the host, frisketctl web, or a hung daemon"

      - alert: FrisketDaemonDown
        expr: frisket_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "frisketd is not running on {{ $labels.instance }}"

      - alert: FrisketCameraNotStreaming
        expr: frisket_camera_state{state="streaming"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Camera {{ $labels.camera }} on {{ $labels.instance }} gives no frames"

      # A pipeline that only waits for its camera is left to the alert above.
      - alert: FrisketPipelineNotStreaming
        expr: >
          frisket_pipeline_state{state="streaming"} == 0
          and on (instance, camera) frisket_camera_state{state="streaming"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} on {{ $labels.instance }} publishes nothing"

      - alert: FrisketDroppingFrames
        expr: >
          sum without (cause) (rate(frisket_camera_dropped_frames_total[5m]))
          > 0.01 * rate(frisket_camera_frames_total[5m])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Camera {{ $labels.camera }} on {{ $labels.instance }} loses over 1% of its frames"

      - alert: FrisketFallingBehind
        expr: >
          frisket_pipeline_latency_seconds{statistic="p99"}
          * ignoring (statistic) frisket_pipeline_frames_per_second > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} on {{ $labels.instance }} takes over a frame's time"
