export default "First title";
