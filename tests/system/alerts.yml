# For `promtool test rules`. On host b, each alert has one cause beside a healthy neighbour.
rule_files: [../../config/examples/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="frisket",instance="a"}', values: 0x20}
      - {series: 'up{job="frisket",instance="b"}', values: 1x20}
      - {series: 'frisket_up{instance="b"}', values: 1x20}
      - {series: 'frisket_up{instance="c"}', values: 0x20}
      - {series: 'frisket_camera_state{instance="b",camera="good",state="streaming"}', values: 1x20}
      - {series: 'frisket_camera_state{instance="b",camera="gone",state="streaming"}', values: 0x20}
      - series: 'frisket_pipeline_state{instance="b",camera="gone",pipeline="idle",state="streaming"}'
        values: 0x20
      - series: 'frisket_pipeline_state{instance="b",camera="good",pipeline="stuck",state="streaming"}'
        values: 0x20
      - {series: 'frisket_camera_frames_total{instance="b",camera="good"}', values: 0+1800x20}
      - {series: 'frisket_camera_frames_total{instance="b",camera="lossy"}', values: 0+1800x20}
      - series: 'frisket_camera_dropped_frames_total{instance="b",camera="good",cause="late"}'
        values: 0+12x20
      - series: 'frisket_camera_dropped_frames_total{instance="b",camera="lossy",cause="late"}'
        values: 0+12x20
      - series: 'frisket_camera_dropped_frames_total{instance="b",camera="lossy",cause="driver"}'
        values: 0+12x20
      - {series: 'frisket_pipeline_frames_per_second{instance="b",pipeline="quick"}', values: 30x20}
      - {series: 'frisket_pipeline_frames_per_second{instance="b",pipeline="slow"}', values: 30x20}
      - series: 'frisket_pipeline_latency_seconds{instance="b",pipeline="quick",statistic="p99"}'
        values: 0.03x20
      - series: 'frisket_pipeline_latency_seconds{instance="b",pipeline="slow",statistic="p99"}'
        values: 0.04x20
    promql_expr_test:
      - expr: count by (alertname, instance, camera, pipeline) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {value: 1, labels: '{alertname="FrisketUnreachable",instance="a"}'}
          - {value: 1, labels: '{alertname="FrisketDaemonDown",instance="c"}'}
          - {value: 1, labels: '{alertname="FrisketCameraNotStreaming",instance="b",camera="gone"}'}
          - value: 1
            labels: '{alertname="FrisketPipelineNotStreaming",instance="b",camera="good",pipeline="stuck"}'
          - {value: 1, labels: '{alertname="FrisketDroppingFrames",instance="b",camera="lossy"}'}
          - {value: 1, labels: '{alertname="FrisketFallingBehind",instance="b",pipeline="slow"}'}
