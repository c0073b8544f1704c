import { startProbe } from "../overlay/probe";

startProbe();
