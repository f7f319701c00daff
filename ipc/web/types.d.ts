// The JSON that the page's scripts handle, for the type checker.

type Point = [number, number];
type Box = { x: number; y: number; width: number; height: number };
type Size = { width: number; height: number };

/** A mask step or a privacy area. */
type Step = {
  type: string;
  name?: string;
  enabled?: boolean;
  points?: Point[];
  [key: string]: any;
};
type ListName = "mask" | "privacy";

/** A step's place: its index in a mask, or its name among the privacy areas. */
type Place = { list: ListName; key: string };

interface Config {
  cameras?: Record<string, { privacy?: Record<string, Step> }>;
  pipelines?: Record<string, { camera: string; mask?: Step[]; ops?: Record<string, any>[] }>;
}

interface Health {
  state: string;
  reason: string | null;
  fps: number;
  dropped: Record<string, number>;
}

interface CameraStatus extends Health {
  granted: (Size & { format: string }) | null;
}

interface PipelineStatus extends Health {
  coverage: number;
  latency_us: { p50: number; p99: number };
  output?: Size & { format: string };
}

interface Status {
  type: "status";
  engine: string;
  engine_device: string;
  cameras: Record<string, CameraStatus>;
  pipelines: Record<string, PipelineStatus>;
}

interface ConfigMessage {
  type: "config";
  config: Config;
  generation: number;
  read_only: boolean;
  camera_fault?: string;
}

interface Frame extends Size {
  type: "frame";
  pipeline: string;
  /** The part of the camera's picture that it shows, in the camera's pixels. */
  area: Box;
  results?: Record<string, any>;
  picture: Blob;
  mask: Blob;
}

type Message = ConfigMessage | Status | Frame;

/** What a view asks the server to send. */
interface Wish {
  pipelines: string[];
  width: number;
  fps: number;
  masks?: boolean;
  camera?: string;
}

interface View {
  element: HTMLElement;
  /** After a change of the config or the status. */
  refresh(): void;
  show(frame: Frame): void;
  close(): void;
}
